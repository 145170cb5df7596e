package search

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	// rereadAfter is how soon a search brings in what other maitres have learnt.
	rereadAfter = 10 * time.Second
	// savePause gathers a busy profile's lessons into batches.
	savePause = time.Second
	storeWait = 5 * time.Second
	maxLesson = 1000 // bytes
)

// A notebook holds one profile's lessons. They count at once, and reach the store later.
type notebook struct {
	profile  string
	opened   sync.Once
	exchange sync.Mutex // is held while the store is used, and covers failing
	failing  bool

	mu      sync.Mutex // covers the rest
	lessons *lessons
	unsaved []*lesson
	readAt  time.Time
	tended  bool // a goroutine is exchanging lessons with the store
}

func (s *Service) notebook(profile string) *notebook {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.notebooks[profile] == nil {
		s.notebooks[profile] = &notebook{profile: profile}
	}
	return s.notebooks[profile]
}

// Learn notes that a search for query was followed by a successful call of tool. It never blocks.
func (s *Service) Learn(profile, query string, tool *menu.Tool) {
	if s.learningOff.Load() {
		return
	}
	l := newLesson(analyzer{}, identity(tool), cut(query, maxLesson))
	if l == nil {
		return
	}
	l.At = time.Now()
	n := s.notebook(profile)
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.ContainsFunc(n.lessons.all(), l.repeats) {
		n.lessons = &lessons{withLatest(n.lessons.all(), l)}
	}
	if !slices.ContainsFunc(n.unsaved, l.repeats) {
		n.unsaved = withLatest(n.unsaved, l)
	}
	s.tend(n)
}

func (l *lesson) repeats(other *lesson) bool { return l.Digest == other.Digest && l.Tool == other.Tool }

// withLatest leaves list as it is, since searches may be reading it.
func withLatest(list []*lesson, l *lesson) []*lesson {
	return append(slices.Clip(list[max(0, len(list)+1-store.ProfileLessons):]), l)
}

// lessons waits for the store only the first time.
func (s *Service) lessons(cfg *config.Config, profile string) *lessons {
	if s.learningOff.Store(!cfg.Search.Learn); !cfg.Search.Learn {
		return nil
	}
	n := s.notebook(profile)
	n.opened.Do(func() { s.exchange(n) })
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.readAt) > rereadAfter {
		s.tend(n)
	}
	return n.lessons
}

// Forget drops what a profile has learnt.
func (s *Service) Forget(ctx context.Context, profile string) error {
	n := s.notebook(profile)
	n.exchange.Lock()
	defer n.exchange.Unlock()
	if s.options.Store != nil {
		db, err := s.options.Store.Get(ctx)
		if err == nil {
			err = db.ForgetLessons(ctx, profile)
		}
		if err != nil {
			return err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lessons, n.unsaved = nil, nil
	return nil
}

// tend sees that an exchange is on its way. The caller holds n.mu.
func (s *Service) tend(n *notebook) {
	if n.tended || s.options.Store == nil {
		return
	}
	n.tended = s.background(func() {
		for again := true; again; {
			worked := s.exchange(n)
			select {
			case <-time.After(savePause):
			case <-s.ctx.Done():
			}
			n.mu.Lock()
			again = worked && len(n.unsaved) > 0
			n.tended = again
			n.mu.Unlock()
		}
	})
}

// exchange saves what is unsaved and reads the rest. Close does not cut it short, or the last lesson would be lost.
func (s *Service) exchange(n *notebook) (worked bool) {
	if s.options.Store == nil {
		return false
	}
	n.exchange.Lock()
	defer n.exchange.Unlock()
	n.mu.Lock()
	known, saving := n.lessons.all(), n.unsaved
	n.readAt = time.Now()
	n.mu.Unlock()

	rows, err := s.saveAndRead(n.profile, saving)
	if err != nil && !n.failing {
		s.options.Logger.Warn("what search learns is not being kept", "error", err)
	}
	if n.failing = err != nil; n.failing {
		return false
	}
	list := lessonsOf(rows, known)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unsaved = slices.DeleteFunc(slices.Clone(n.unsaved), func(l *lesson) bool { return slices.Contains(saving, l) })
	for _, l := range n.unsaved {
		if !slices.ContainsFunc(list, l.repeats) {
			list = append(list, l)
		}
	}
	if !slices.Equal(list, n.lessons.all()) {
		n.lessons = &lessons{list}
	}
	return true
}

func (s *Service) saveAndRead(profile string, saving []*lesson) ([]store.Lesson, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeWait)
	defer cancel()
	db, err := s.options.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	// In batches, so that a backlog does not keep other maitres from the store.
	for batch := range slices.Chunk(saving, 100) {
		rows := make([]store.Lesson, len(batch))
		for i, l := range batch {
			rows[i] = l.Lesson
		}
		if err := db.AddLessons(ctx, profile, rows); err != nil {
			return nil, err
		}
	}
	return db.Lessons(ctx, profile)
}

// lessonsOf analyzes only the rows that are not among the known lessons.
func lessonsOf(rows []store.Lesson, known []*lesson) (list []*lesson) {
	byKey := make(map[[2]string]*lesson, len(known))
	for _, l := range known {
		byKey[[2]string{l.Tool, l.Digest}] = l
	}
	a := analyzer{}
	for _, row := range rows {
		l := byKey[[2]string{row.Tool, row.Digest}]
		if l == nil {
			l = &lesson{row, queryTerms(a, row.Query)}
		}
		list = append(list, l)
	}
	return list
}
