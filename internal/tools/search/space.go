package search

import (
	"context"
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/tools/bert"
)

const (
	// rocchioWeight is Rocchio's usual weight for relevance feedback, beside 1 for the tool's own text.
	rocchioWeight = 0.75
	// fewLessons smooths the mean of other tools' lessons: with this few it is a topic, not what all
	// requests share, so it counts for half.
	fewLessons = 10
)

// A space holds the embedding of each of a menu's tools. It is never changed once made.
type space struct {
	encoder  *encoder
	model    *textModel
	feedback *feedbackIndex
	passages []string    // by tool
	vectors  vectors     // of the passages and lessons
	tools    [][]float32 // moved toward their lessons
}

// newSpace takes what it can from the last space, which may be nil. One is made at a time.
func (s *Service) newSpace(ctx context.Context, e *encoder, t *feedbackIndex, last *space, progress func(done, total int)) (*space, error) {
	select {
	case e.buildLock <- struct{}{}:
		defer func() { <-e.buildLock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := s.open(ctx, e); err != nil {
		return nil, err
	}
	sp, a := &space{encoder: e, model: e.model, feedback: t}, analyzer{}
	if last != nil {
		sp.passages, sp.vectors = last.passages, last.vectors
	} else {
		for i := range t.index.documents {
			sp.passages = append(sp.passages, sp.model.documentPrefix+t.index.documents[i].passage(a, sp.model))
		}
	}
	texts, lessons := slices.Clone(sp.passages), map[int32][]string{}
	for tool, queries := range t.queries {
		for _, query := range queries {
			if text := withoutLiterals(query); len(a.appendTerms(nil, sp.model.readable(text))) > 0 {
				text = sp.model.queryPrefix + text
				texts, lessons[tool] = append(texts, text), append(lessons[tool], text)
			}
		}
	}
	var err error
	if sp.vectors, err = s.collect(ctx, sp.model, texts, sp.vectors, progress); err != nil {
		return nil, err
	}
	sp.place(lessons)
	return sp, nil
}

// place moves each taught tool toward its lessons, and as far away from the others'.
// All requests sound somewhat alike, and without that second step a tool would gain
// on the untaught ones for any query at all.
func (sp *space) place(lessons map[int32][]string) {
	for _, passage := range sp.passages {
		sp.tools = append(sp.tools, sp.vectors[passage])
	}
	if len(lessons) == 0 {
		return
	}
	sums, total, count := map[int32][]float32{}, make([]float32, len(sp.tools[0])), 0
	for _, tool := range slices.Sorted(maps.Keys(lessons)) {
		sums[tool] = make([]float32, len(total))
		for _, query := range lessons[tool] {
			addScaled(sums[tool], sp.vectors[query], 1)
			count++
		}
		addScaled(total, sums[tool], 1)
	}
	for tool, sum := range sums {
		n := len(lessons[tool])
		away := rocchioWeight / float32(count-n+fewLessons)
		moved := slices.Clone(sp.tools[tool])
		addScaled(moved, sum, rocchioWeight/float32(n)+away)
		addScaled(moved, total, -away)
		bert.Normalize(moved)
		sp.tools[tool] = moved
	}
}

func addScaled(to, from []float32, factor float32) {
	for i, x := range from {
		to[i] += factor * x
	}
}

// A similarity is one query's cosine similarity to each tool, rescaled. The zero value ranks nothing.
type similarity struct {
	ofTool []float32 // from 0 for the farthest to 1 for the nearest, since each model has its own range of cosines
	share  float64   // of the whole score
}

// shareFor gives meaning less say in a query that the model can read only in part.
func (sp *space) shareFor(query string) float64 {
	readable := sp.model.readable(query)
	if len(queryTerms(analyzer{}, readable)) == 0 || len(sp.tools) == 0 {
		return 0
	}
	return meaningShare * float64(len(readable)) / float64(len(query))
}

// near takes the vectors of queryPassages: the whole query and its nearest sentence count alike.
func (sp *space) near(passages [][]float32, share float64) (similarity, error) {
	if share == 0 {
		return similarity{}, nil
	}
	if slices.ContainsFunc(passages, func(v []float32) bool { return len(v) != len(sp.tools[0]) }) {
		return similarity{}, errMixedSizes
	}
	cosines := make([]float32, len(sp.tools))
	for i, tool := range sp.tools {
		var nearest float32
		for _, sentence := range passages[1:] {
			nearest = max(nearest, bert.Dot(sentence, tool))
		}
		cosines[i] = bert.Dot(passages[0], tool) + nearest
	}
	lowest, highest := slices.Min(cosines), slices.Max(cosines)
	if lowest == highest {
		lowest = 0
	}
	if !(highest > lowest) {
		return similarity{}, nil
	}
	for i := range cosines {
		cosines[i] = (cosines[i] - lowest) / (highest - lowest)
	}
	return similarity{cosines, share}, nil
}
