package search

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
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
	// maxNotebooks bounds the learners that are held in memory. Others are read again when they search.
	maxNotebooks = 256
)

// A notebook holds one learner's lessons. They count at once, and reach the store later.
type notebook struct {
	owner    store.Learner
	usedAt   time.Time // covered by Service.mu
	opened   sync.Once
	exchange sync.Mutex // is held while the store is used, and covers failing
	failing  bool

	mu      sync.Mutex // covers the rest
	lessons *lessons
	unsaved []*lesson
	readAt  time.Time
	tended  bool // a goroutine is exchanging lessons with the store
}

func (s *Service) notebook(who Learner) *notebook {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.notebooks[who]
	if n == nil {
		s.makeRoom()
		n = &notebook{owner: store.Learner{Config: s.options.Config, Profile: who.Profile, User: who.User}}
		s.notebooks[who] = n
	}
	n.usedAt = time.Now()
	return n
}

// makeRoom drops the notebook that has been idle longest, if there are too many. A save that is under way goes on. The caller holds s.mu.
func (s *Service) makeRoom() {
	if len(s.notebooks) < maxNotebooks {
		return
	}
	idlest := slices.MinFunc(slices.Collect(maps.Keys(s.notebooks)), func(a, b Learner) int {
		return s.notebooks[a].usedAt.Compare(s.notebooks[b].usedAt)
	})
	delete(s.notebooks, idlest)
	maps.DeleteFunc(s.rankers, func(key rankerKey, _ *ranker) bool { return key.learner == idlest })
}

// Learn notes that a search for query was followed by a successful call of tool. It never blocks.
func (s *Service) Learn(who Learner, query string, tool *menu.Tool) {
	if s.learningOff.Load() {
		return
	}
	l := newLesson(analyzer{}, identity(tool), cut(redact.Mask(query), maxLesson))
	if l == nil {
		return
	}
	l.At = time.Now()
	n := s.notebook(who)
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
func (s *Service) lessons(cfg *config.Config, who Learner) *lessons {
	if s.learningOff.Store(!cfg.Search.Learn); !cfg.Search.Learn {
		return nil
	}
	n := s.notebook(who)
	n.opened.Do(func() { s.exchange(n) })
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.readAt) > rereadAfter {
		s.tend(n)
	}
	return n.lessons
}

// Forget drops what a profile has learnt, from all of its users.
func (s *Service) Forget(ctx context.Context, profile string) error {
	s.forgetting.Lock()
	defer s.forgetting.Unlock()
	if s.options.Store != nil {
		db, err := s.options.Store.Get(ctx)
		if err == nil {
			err = db.ForgetLessons(ctx, s.options.Config, profile)
		}
		if err != nil {
			return err
		}
	}
	s.mu.Lock()
	notebooks := maps.Clone(s.notebooks)
	s.mu.Unlock()
	for who, n := range notebooks {
		if who.Profile == profile {
			n.mu.Lock()
			n.lessons, n.unsaved = nil, nil
			n.mu.Unlock()
		}
	}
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
	s.forgetting.RLock()
	defer s.forgetting.RUnlock()
	n.exchange.Lock()
	defer n.exchange.Unlock()
	n.mu.Lock()
	known, saving := n.lessons.all(), n.unsaved
	n.readAt = time.Now()
	n.mu.Unlock()

	rows, err := s.saveAndRead(n.owner, saving)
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

func (s *Service) saveAndRead(who store.Learner, saving []*lesson) ([]store.Lesson, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeWait)
	defer cancel()
	// In batches, so that a backlog does not keep other maitres from the store.
	for batch := range slices.Chunk(saving, 100) {
		rows := make([]store.Lesson, len(batch))
		for i, l := range batch {
			rows[i] = l.Lesson
		}
		if err := s.options.Store.Keep(ctx, &store.Batch{Learner: who, Lessons: rows}); err != nil {
			return nil, err
		}
	}
	db, err := s.options.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	return db.Lessons(ctx, who)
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
			row.Query = redact.Mask(row.Query) // an older release did not
			l = &lesson{row, queryTerms(a, row.Query)}
		}
		list = append(list, l)
	}
	return list
}
