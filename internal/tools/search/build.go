package search

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// firstBuildWait is how long after the start of a menu's first build a search still waits
	// for it. That is enough to read the cache, and many sessions search only once.
	firstBuildWait = time.Second
	// queryWait is how long the model may take over a query.
	queryWait = 5 * time.Second
)

// A build makes a space in the background.
type build struct {
	encoder     *encoder
	began       time.Time
	ended       chan struct{}
	done, total atomic.Int64
}

func (b *build) running() bool {
	select {
	case <-b.ended:
		return false
	default:
		return true
	}
}

// spaceFor returns the best space that there is now, or nil, and starts a build if
// that one is out of date. It also returns the build under way, or nil.
func (s *Service) spaceFor(e *encoder, r *ranker, t *feedbackIndex) (*space, *build) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.space == nil && r.base != nil { // it serves until this one's is built
		r.base.mu.Lock()
		r.space = r.base.space
		r.base.mu.Unlock()
	}
	if r.space != nil && r.space.encoder != e {
		r.space = nil
	}
	last := r.space
	if b := r.build; b != nil && b.encoder == e && b.running() {
		return last, b
	}
	if last != nil && last.feedback == t || e.recentFailure() != nil {
		return last, nil
	}
	b := &build{encoder: e, began: time.Now(), ended: make(chan struct{})}
	if !s.background(func() { s.run(b, r, t, last) }) {
		return last, nil
	}
	r.build = b
	return last, b
}

func (s *Service) run(b *build, r *ranker, t *feedbackIndex, last *space) {
	defer close(b.ended)
	ctx, cancel := context.WithCancel(b.encoder.ctx)
	defer cancel()
	sp, err := s.newSpace(ctx, b.encoder, t, last, func(done, total int) {
		if r.dropped.Load() {
			cancel() // only now, since a download serves the next menu too
		}
		b.done.Store(int64(done))
		b.total.Store(int64(total))
	})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		s.fail(b.encoder, err)
	default:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.space = sp
	}
}

// similarity says nothing while there is no space yet, and while the model fails.
func (s *Service) similarity(ctx context.Context, e *encoder, r *ranker, t *feedbackIndex, query string) similarity {
	sp, b := s.spaceFor(e, r, t)
	if sp == nil && b != nil {
		select {
		case <-b.ended:
			sp, _ = s.spaceFor(e, r, t)
		case <-time.After(time.Until(b.began.Add(firstBuildWait))):
		case <-ctx.Done():
		}
	}
	if sp == nil || e.recentFailure() != nil {
		return similarity{}
	}
	near, err := sp.ask(ctx, query)
	if err == nil {
		e.failure.Store(nil)
	} else if ctx.Err() == nil && e.ctx.Err() == nil {
		s.fail(e, err)
	}
	return near
}

func (sp *space) ask(ctx context.Context, query string) (similarity, error) {
	share := sp.shareFor(query)
	if share == 0 {
		return similarity{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryWait)
	defer cancel()
	passages, err := sp.model.vectorsOf(ctx, sp.model.queryTexts(query))
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the model gave no vector for a query within %s: %w", queryWait, err)
	}
	if err != nil {
		return similarity{}, err
	}
	return sp.near(passages, share)
}

// States of ranking by meaning.
const (
	Off      = "off"
	Building = "building"
	Ready    = "ready"
	Failed   = "failed"
)

// A Status describes how a menu's searches are ranked: the state of its embeddings, and its lessons.
type Status struct {
	Embeddings string `json:"embeddings"` // as in the config
	State      string `json:"state"`
	Done       int    `json:"done"` // texts embedded so far, while building
	Total      int    `json:"total"`
	Error      string `json:"error"`
	Learning   bool   `json:"learning"`
	Lessons    int    `json:"lessons"` // those that concern this menu's tools
}

// Status starts building the menu's vectors, as a search would.
func (s *Service) Status(cfg *config.Config, m *menu.Menu, who Learner) Status {
	r, t := s.rankerFor(cfg, m, who)
	status := Status{Embeddings: cfg.Search.Embeddings, State: Off, Learning: cfg.Search.Learn, Lessons: t.count}
	e := s.encoderFor(cfg)
	if e == nil {
		return status
	}
	sp, b := s.spaceFor(e, r, t)
	status.State = Building
	switch err := e.recentFailure(); {
	case err != nil:
		status.State, status.Error = Failed, err.Error()
	case sp != nil:
		status.State = Ready
	case b != nil:
		status.Done, status.Total = int(b.done.Load()), int(b.total.Load())
	}
	return status
}
