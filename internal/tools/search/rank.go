package search

import (
	"cmp"
	"slices"
)

const (
	// meaningShare is meaning's part of a blended score; words have the rest.
	meaningShare = 0.7
	// A blend is at most 1, so these put a tool above any that has less of them.
	recallBonus, nameBonus = 1, 2
)

// An accumulator holds one search's sums. Only the rows that it touched are read, and cleared.
type accumulator struct {
	rows    []row
	touched []int32
}

type row struct {
	words, learnt     float32
	touched, recalled bool
}

func (s *accumulator) row(tool int32) *row {
	r := &s.rows[tool]
	if !r.touched {
		r.touched, s.touched = true, append(s.touched, tool)
	}
	return r
}

func (x *index) getAccumulator() *accumulator {
	if s, ok := x.accumulators.Get().(*accumulator); ok {
		return s
	}
	return &accumulator{rows: make([]row, len(x.tools))}
}

func (x *index) putAccumulator(s *accumulator) {
	for _, tool := range s.touched {
		s.rows[tool] = row{}
	}
	s.touched = s.touched[:0]
	x.accumulators.Put(s)
}

// sum fills in the accumulator, and returns its highest sum.
func (t *feedbackIndex) sum(s *accumulator, terms []queryTerm) (highest float32) {
	for _, q := range terms {
		for _, p := range t.index.postings[q.term] {
			s.row(p.tool).words += q.weight * p.weight
		}
		for _, p := range t.postings[q.term] {
			s.row(p.tool).learnt += q.weight * p.weight
		}
	}
	if len(t.recalled) > 0 {
		for _, tool := range t.recalled[digestOf(terms)] {
			s.row(tool).recalled = true
		}
	}
	for _, tool := range s.touched {
		if total := s.rows[tool].words + s.rows[tool].learnt; total > highest {
			highest = total
		}
	}
	return highest
}

// fairMatch is the sum for one whole word that only one tool has, by its stem and its prefix.
// A best match below it, such as "rain" in "Raindrop", does not get all that words can give.
func (x *index) fairMatch() float64 { return 2 * idf(1, max(len(x.tools), 1)) }

// rank scales words and meaning each to the best tool's, and adds them.
func (t *feedbackIndex) rank(text string, near similarity, limit int) []Hit {
	s := t.index.getAccumulator()
	defer t.index.putAccumulator(s)
	scale := (1 - near.share) / max(float64(t.sum(s, queryTerms(analyzer{}, text))), t.index.fairMatch())
	for tool := range near.ofTool {
		s.row(int32(tool))
	}
	named, isName := t.index.byName[text]
	if isName {
		s.row(named)
	}
	best := topK{size: limit}
	for _, tool := range s.touched {
		r := s.rows[tool]
		hit := Hit{Words: scale * float64(r.words), Learnt: scale * float64(r.learnt)}
		if near.ofTool != nil {
			hit.Meaning = near.share * float64(near.ofTool[tool])
		}
		if r.recalled {
			hit.Learnt += recallBonus
		}
		if isName && tool == named {
			hit.Named = nameBonus
		}
		hit.Score = hit.Words + hit.Meaning + hit.Learnt + hit.Named
		if hit.Score > 0 && hit.Score >= best.floor {
			hit.Tool = t.index.tools[tool]
			best.add(hit)
		}
	}
	return best.sorted()
}

// A topK keeps the size best of the hits that it is given.
type topK struct {
	size  int
	hits  []Hit
	floor float64 // a hit below it would not stay
}

func (p *topK) add(hit Hit) {
	p.hits = append(p.hits, hit)
	if len(p.hits)/2 >= p.size {
		p.floor = p.sorted()[p.size-1].Score
	}
}

// sorted breaks ties by name, so that the order in which servers list their tools decides nothing.
func (p *topK) sorted() []Hit {
	slices.SortFunc(p.hits, func(a, b Hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Compare(a.Tool.Name, b.Tool.Name)
	})
	p.hits = p.hits[:min(len(p.hits), p.size)]
	return p.hits
}
