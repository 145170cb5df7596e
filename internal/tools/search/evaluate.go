package search

import (
	"context"
	"errors"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Batch is queries to rank for an evaluation. It teaches the running ranker nothing.
type Batch struct {
	Queries  []string
	Profile  string
	Learn    []Example
	Fresh    bool                  // leave out what the profile has learnt
	Progress func(done, total int) // of embedding; may be nil
}

// An Example is taken as a search that led to each of its tools.
type Example struct {
	Query string
	Tools []*menu.Tool
}

// RankAll hands visit every hit for each query, as Search ranks them, and returns the number of
// lessons that it ranked with. It waits for vectors, and fails if the model does.
func (s *Service) RankAll(ctx context.Context, cfg *config.Config, m *menu.Menu, batch Batch, visit func(query int, hits []Hit)) (int, error) {
	x := s.ranker(m).index()
	t := newFeedbackIndex(x, s.batchLessons(cfg, batch))
	near, err := s.batchSimilarity(ctx, cfg, t, batch.Queries, batch.Progress)
	if err != nil {
		return 0, err
	}
	for i, query := range batch.Queries {
		n, err := near(clip(query))
		if err := errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		visit(i, t.rank(clip(query), n, len(x.tools)))
	}
	return t.count, nil
}

func (s *Service) batchLessons(cfg *config.Config, batch Batch) *lessons {
	var list []*lesson
	if !batch.Fresh {
		list = slices.Clone(s.lessons(cfg, Learner{Profile: batch.Profile}).all())
	}
	a := analyzer{}
	for _, c := range batch.Learn {
		for _, tool := range c.Tools {
			if l := newLesson(a, identity(tool), cut(c.Query, maxLesson)); l != nil {
				list = append(list, l)
			}
		}
	}
	return &lessons{list}
}

// batchSimilarity embeds every query ahead, in batches and through the cache, so that a second run is quick.
func (s *Service) batchSimilarity(ctx context.Context, cfg *config.Config, t *feedbackIndex, queries []string, progress func(int, int)) (func(string) (similarity, error), error) {
	e := s.encoderFor(cfg)
	if e == nil {
		return func(string) (similarity, error) { return similarity{}, nil }, nil
	}
	if progress == nil {
		progress = func(int, int) {}
	}
	sp, err := s.newSpace(ctx, e, t, nil, progress)
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, query := range queries {
		texts = append(texts, sp.model.queryTexts(clip(query))...)
	}
	found, err := s.collect(ctx, sp.model, texts, sp.vectors, progress)
	return func(query string) (similarity, error) {
		var passages [][]float32
		for _, text := range sp.model.queryTexts(query) {
			passages = append(passages, found[text])
		}
		return sp.near(passages, sp.shareFor(query))
	}, err
}
