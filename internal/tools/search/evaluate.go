package search

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Trial says what to score the ranker on. It teaches the running ranker nothing.
type Trial struct {
	Profile  string
	Cases    []cases.Case
	Learn    []cases.Case          // taken as searches that led to each of their tools
	Fresh    bool                  // leave out what the profile has learnt
	Progress func(done, total int) // of embedding; may be nil
}

// Split moves every other case, from the first, to those that are learnt.
func (t *Trial) Split() {
	all := t.Cases
	t.Cases = nil
	for i, c := range all {
		if i%2 == 0 {
			t.Learn = append(t.Learn, c)
		} else {
			t.Cases = append(t.Cases, c)
		}
	}
}

// A Report is how well the ranker did. Recall is the share of cases with a right tool among the first hits.
type Report struct {
	Cases      int      `json:"cases"`
	RecallAt1  float64  `json:"recall_at_1"`
	RecallAt5  float64  `json:"recall_at_5"`
	MRR        float64  `json:"mrr"`
	Tools      int      `json:"tools"`
	Embeddings string   `json:"embeddings"`
	Lessons    int      `json:"lessons"`
	Skipped    int      `json:"skipped"`       // cases in which no call is right
	Unknown    []string `json:"unknown_tools"` // names that the menu does not have
	Misses     []Miss   `json:"misses"`
}

// A Miss is a case with no right tool among the first five hits.
type Miss struct {
	Query string   `json:"query"`
	Tools []string `json:"tools"`
	Rank  int      `json:"rank"` // of the first right tool; 0 if none was found
	Found []string `json:"found"`
}

const recallDepth = 5

// Evaluate scores the ranker that Search uses. It waits for vectors, and fails if the model does.
func (s *Service) Evaluate(ctx context.Context, cfg *config.Config, m *menu.Menu, trial Trial) (*Report, error) {
	x := s.ranker(m).index()
	names := newResolver(x)
	scored := slices.DeleteFunc(slices.Clone(trial.Cases), func(c cases.Case) bool { return len(c.Tools) == 0 })
	if len(scored) == 0 {
		return nil, errors.New(`no case names a tool, so there is nothing to find; give each a "tools" list`)
	}
	if !slices.ContainsFunc(scored, func(c cases.Case) bool { return names.resolve(c.Tools) != nil }) {
		return nil, fmt.Errorf("the menu has none of the cases' tools, such as %q; `maitre tools --all` lists those that it has", scored[0].Tools[0])
	}
	t := teach(x, s.trialLessons(cfg, trial, names))
	near, err := s.trialNearness(ctx, cfg, t, scored, trial.Progress)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Cases: len(scored), Skipped: len(trial.Cases) - len(scored), Misses: []Miss{},
		Tools: len(x.tools), Embeddings: cfg.Search.Embeddings, Lessons: t.count,
	}
	for _, c := range scored {
		query := clip(c.Query)
		n, err := near(query)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		report.add(c, names.resolve(c.Tools), t.rank(query, n, len(x.tools)))
	}
	n := float64(report.Cases)
	report.RecallAt1, report.RecallAt5, report.MRR, report.Unknown = report.RecallAt1/n, report.RecallAt5/n, report.MRR/n, names.unknown
	return report, nil
}

func (r *Report) add(c cases.Case, right []*menu.Tool, hits []Hit) {
	rank := 1 + slices.IndexFunc(hits, func(hit Hit) bool { return slices.Contains(right, hit.Tool) })
	if rank > 0 {
		r.MRR += 1 / float64(rank)
	}
	if rank == 1 {
		r.RecallAt1++
	}
	if rank > 0 && rank <= recallDepth {
		r.RecallAt5++
		return
	}
	miss := Miss{Query: c.Query, Tools: c.Tools, Rank: rank, Found: []string{}}
	for _, hit := range hits[:min(len(hits), recallDepth)] {
		miss.Found = append(miss.Found, hit.Tool.Name)
	}
	r.Misses = append(r.Misses, miss)
}

func (s *Service) trialLessons(cfg *config.Config, trial Trial, names *resolver) *lessons {
	var list []*lesson
	if !trial.Fresh {
		list = slices.Clone(s.lessons(cfg, Learner{Profile: trial.Profile}).all())
	}
	a := analyzer{}
	for _, c := range trial.Learn {
		for _, tool := range names.resolve(c.Tools) {
			if l := newLesson(a, identity(tool), cut(c.Query, maxLesson)); l != nil {
				list = append(list, l)
			}
		}
	}
	return &lessons{list}
}

// trialNearness embeds every query ahead, in batches and through the cache, so that a second run is quick.
func (s *Service) trialNearness(ctx context.Context, cfg *config.Config, t *taught, all []cases.Case, progress func(int, int)) (func(string) (nearness, error), error) {
	e := s.encoderFor(cfg)
	if e == nil {
		return func(string) (nearness, error) { return nearness{}, nil }, nil
	}
	if progress == nil {
		progress = func(int, int) {}
	}
	sp, err := s.newSpace(ctx, e, t, nil, progress)
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, c := range all {
		texts = append(texts, queryPassages(clip(c.Query))...)
	}
	found, err := s.collect(ctx, sp.model, texts, sp.vectors, progress)
	return func(query string) (nearness, error) {
		var passages [][]float32
		for _, text := range queryPassages(query) {
			passages = append(passages, found[text])
		}
		return sp.near(passages, sp.shareFor(query))
	}, err
}

// A resolver takes a tool's offered name, or else its server's own name for it.
type resolver struct {
	tools   map[string][]*menu.Tool
	unknown []string
}

func newResolver(x *index) *resolver {
	r := &resolver{tools: map[string][]*menu.Tool{}, unknown: []string{}}
	for _, tool := range x.tools {
		r.tools[tool.Original] = append(r.tools[tool.Original], tool)
	}
	for _, tool := range x.tools {
		r.tools[tool.Name] = []*menu.Tool{tool}
	}
	return r
}

func (r *resolver) resolve(names []string) (tools []*menu.Tool) {
	for _, name := range names {
		found, seen := r.tools[name]
		if !seen {
			r.tools[name], r.unknown = nil, append(r.unknown, name)
		}
		tools = append(tools, found...)
	}
	return tools
}
