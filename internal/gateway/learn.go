package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/telemetry"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/tools/search"
)

const (
	// A call may follow one of a client's last searches, for this long.
	searchLife = 10 * time.Minute
	// How many are kept for a session, and for all of a profile's stateless clients.
	sessionSearches, statelessSearches = 8, 256
	maxTaughtQuery                     = 1000 // bytes
)

// searches are the recent ones that a call may still follow, oldest first.
type searches struct {
	shared bool

	mu     sync.Mutex
	recent []*pastSearch
}

type pastSearch struct {
	client, query string
	at            time.Time
	results       []string
	taught        []string // a tool that is called again teaches nothing more
}

// A finder serves search_tools, and tells the ranker which results were then called.
type finder struct {
	service   *search.Service
	stateless sync.Map // search.Learner → *searches
}

// searchesOf returns the session's. Nothing ties stateless requests together, so theirs are told apart only by user, profile and client's name.
func (f *finder) searchesOf(r *request) *searches {
	if r.session.kind != stateless {
		return &r.session.searches
	}
	shared, _ := f.stateless.LoadOrStore(learnerOf(r), &searches{shared: true})
	return shared.(*searches)
}

func learnerOf(r *request) search.Learner {
	return search.Learner{Profile: r.view.Profile, User: r.view.UserID}
}

func (s *searches) note(client, query string, results []*menu.Tool) {
	if len(results) == 0 || len(query) > maxTaughtQuery {
		return
	}
	past := &pastSearch{client: client, query: query, at: time.Now()}
	for _, tool := range results {
		past.results = append(past.results, tool.Name)
	}
	most := sessionSearches
	if s.shared {
		most = statelessSearches
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = append(slices.Delete(s.recent, 0, max(0, len(s.recent)+1-most)), past)
}

// followedBy returns the query of the last search that found the tool, once.
func (s *searches) followedBy(client, tool string, began time.Time) (query string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, past := range slices.Backward(s.recent) {
		if past.client != client || past.at.After(began) || !slices.Contains(past.results, tool) {
			continue
		}
		if began.Sub(past.at) > searchLife || slices.Contains(past.taught, tool) || past.query == tool {
			break
		}
		past.taught = append(past.taught, tool)
		return past.query
	}
	return ""
}

// learn tells the ranker of a search result that was called with success, by any door.
func (f *finder) learn(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		result, err := next(ctx, c)
		r := c.request
		if r.menu.Provided == nil || c.byAuthor || outcomeOf(ctx, result, err).Status != telemetry.OK {
			return result, err
		}
		if query := f.searchesOf(r).followedBy(r.clientName(), c.Tool.Name, c.began); query != "" {
			f.service.Learn(learnerOf(r), r.snapshot.Config.Redact(query), c.Tool)
		}
		return result, err
	}
}
