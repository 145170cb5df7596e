// Package search ranks a menu's tools for a query.
//
// Three things count: the words that a tool and the query share (BM25F, index.go), the cosine
// similarity of their embeddings if those are on (space.go), and relevance feedback from the
// searches that led to the tool before, called lessons (lessons.go). Words need nothing but
// the menu, so they answer while vectors are being built, and when a model or the store fails.
// Deciding which call followed which search is left to the gateway.
package search

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// maxQuery is how many bytes of a query are read.
const maxQuery = 4096

// Options are what a Service needs besides the config.
type Options struct {
	Config  string      // the ID that lessons are filed under
	DataDir string      // the local model is downloaded into it
	Store   *store.Lazy // without one, lessons and vectors last as long as the Service
	Logger  *slog.Logger
}

// A Query is one search.
type Query struct {
	Text    string
	Profile string
	User    string // whose lessons count; empty without auth
	Limit   int    // menu.DefaultResults if not positive
	Regex   bool   // Text is a regular expression
}

// A Learner is one user of one profile. Each has separate lessons.
type Learner struct{ Profile, User string }

// A Hit is a tool that a search found.
type Hit struct {
	Tool *menu.Tool
	// Score is the sum of the parts. It compares the hits of one search, and nothing else.
	Score   float64
	Words   float64 // the words in common; for a regex, where it matched
	Meaning float64
	Learnt  float64 // the words in common with its examples and lessons, and 1 if the query is one of those
	Named   float64 // 2 if the query is its name
}

// A Service answers searches. It is safe for concurrent use. Its goroutines start
// with the work that needs them, and Close ends them.
type Service struct {
	options Options
	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	working sync.WaitGroup
	// Learn takes no config, so it goes by that of the search before it.
	learningOff atomic.Bool
	forgetting  sync.RWMutex // keeps a sync with the store from bringing back what Forget drops

	mu           sync.Mutex // covers the rest, and starting work; nothing slow happens under it
	bases        map[weak.Pointer[menu.Menu]]*ranker
	rankers      map[rankerKey]*ranker
	lessonCaches map[Learner]*lessonCache
	encoder      *encoder // for the last config, or nil
}

type rankerKey struct {
	menu    weak.Pointer[menu.Menu]
	learner Learner
}

// New starts nothing.
func New(options Options) *Service {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Service{options: options, bases: map[weak.Pointer[menu.Menu]]*ranker{}, rankers: map[rankerKey]*ranker{}, lessonCaches: map[Learner]*lessonCache{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Close saves the last lessons, and waits for the background work to stop.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.working.Wait()
}

// background reports whether it started the work, which it does not after Close.
func (s *Service) background(work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.working.Go(work)
	return true
}

// Search returns the best tools first. An error is the query's fault or ctx's, and fit for a model to read.
func (s *Service) Search(ctx context.Context, cfg *config.Config, m *menu.Menu, q Query) ([]Hit, error) {
	if q.Limit <= 0 {
		q.Limit = menu.DefaultResults
	}
	if q.Regex {
		return s.ranker(m).index().match(ctx, q.Text, q.Limit)
	}
	text := clip(q.Text)
	r, feedback := s.rankerFor(cfg, m, Learner{q.Profile, q.User})
	var near similarity
	if e := s.encoderFor(cfg); e != nil {
		near = s.similarity(ctx, e, r, feedback, text)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return feedback.rank(text, near, q.Limit), nil
}

func clip(query string) string { return strings.TrimSpace(cut(query, maxQuery)) }

// Prepare starts building a menu's vectors ahead of its first search, if embeddings are on. It never blocks.
func (s *Service) Prepare(cfg *config.Config, m *menu.Menu, who Learner) {
	if e := s.encoderFor(cfg); e != nil {
		s.background(func() {
			r, feedback := s.rankerFor(cfg, m, who)
			s.spaceFor(e, r, feedback)
		})
	}
}

// A ranker holds the index and vectors of one menu. It must not point at the menu, since it is
// dropped when the menu is garbage collected.
type ranker struct {
	index   func() *index
	dropped *atomic.Bool // the menu is gone

	mu       sync.Mutex // covers the rest
	feedback *feedbackIndex
	space    *space  // the last that was built; it may lack the latest lessons
	build    *build  // the last that was started
	base     *ranker // of the same menu, with no lessons; nil if this is that one
}

// ranker returns the one that all who have no lessons share.
func (s *Service) ranker(m *menu.Menu) *ranker {
	key := weak.Make(m)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.bases[key]; r != nil {
		return r
	}
	tools, groups := m.Tools, m.Groups
	r := &ranker{index: sync.OnceValue(func() *index { return newIndex(tools, groups) }), dropped: new(atomic.Bool)}
	s.bases[key] = r
	runtime.AddCleanup(m, func(key weak.Pointer[menu.Menu]) {
		r.dropped.Store(true)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.bases, key)
		maps.DeleteFunc(s.rankers, func(k rankerKey, _ *ranker) bool { return k.menu == key })
	}, key)
	return r
}

// rankerFor returns a learner's ranker, and its index with their lessons.
func (s *Service) rankerFor(cfg *config.Config, m *menu.Menu, who Learner) (*ranker, *feedbackIndex) {
	base, learnt := s.ranker(m), s.lessons(cfg, who)
	if len(learnt.all()) == 0 {
		return base, base.withLessons(nil)
	}
	key := rankerKey{weak.Make(m), who}
	s.mu.Lock()
	r := s.rankers[key]
	if r == nil {
		r = &ranker{index: base.index, dropped: base.dropped, base: base}
		s.rankers[key] = r
	}
	s.mu.Unlock()
	return r, r.withLessons(learnt)
}

func (r *ranker) withLessons(lessons *lessons) *feedbackIndex {
	x := r.index()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.feedback == nil || r.feedback.source != lessons {
		r.feedback = newFeedbackIndex(x, lessons)
	}
	return r.feedback
}
