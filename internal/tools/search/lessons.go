package search

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A lesson is a query that should find a tool.
type lesson struct {
	store.Lesson
	terms []queryTerm
}

// lessons are a learner's, at one moment. They are never changed; nil means none.
type lessons struct{ list []*lesson }

func (l *lessons) all() []*lesson {
	if l == nil {
		return nil
	}
	return l.list
}

// newLesson returns nil for a query with no word in it.
func newLesson(a analyzer, tool, query string) *lesson {
	terms := queryTerms(a, query)
	if len(terms) == 0 {
		return nil
	}
	return &lesson{store.Lesson{Tool: tool, Digest: digestOf(terms), Query: query}, terms}
}

// digestOf is the same for queries that differ only in case, punctuation, endings, order or repeats.
func digestOf(terms []queryTerm) string {
	var text []byte
	for _, q := range terms {
		text = append(append(text, q.term...), 0)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// identity lets lessons follow a tool through a new name or prefix.
func identity(tool *menu.Tool) string {
	return string(wire.Array(wire.String(tool.Server), wire.String(tool.Original), wire.String(tool.Variant)))
}

// A feedbackIndex is an index plus relevance feedback: its tools' examples and a learner's lessons. It is never changed.
type feedbackIndex struct {
	index    *index
	source   *lessons
	queries  map[int32][]string // by tool
	recalled map[string][]int32 // the tools that a query led to, by its digest
	postings map[string][]posting
	count    int // of the lessons that it took, examples aside
}

func newFeedbackIndex(x *index, source *lessons) *feedbackIndex {
	t := &feedbackIndex{index: x, source: source, queries: map[int32][]string{}, recalled: map[string][]int32{}, postings: map[string][]posting{}}
	byIdentity := map[string][]*lesson{}
	for _, l := range source.all() {
		byIdentity[l.Tool] = append(byIdentity[l.Tool], l)
	}
	a := analyzer{}
	for i, tool := range x.tools {
		for _, example := range tool.Examples {
			t.take(int32(i), newLesson(a, "", example))
		}
		if len(byIdentity) == 0 {
			continue
		}
		for _, l := range byIdentity[identity(tool)] {
			if t.take(int32(i), l) {
				t.count++
			}
		}
	}
	for term, list := range t.postings {
		t.weigh(term, list)
	}
	return t
}

// take counts a lesson's terms for a tool, unless it had that lesson. Tools must come in order.
func (t *feedbackIndex) take(tool int32, l *lesson) bool {
	if l == nil || slices.Contains(t.recalled[l.Digest], tool) {
		return false
	}
	t.recalled[l.Digest], t.queries[tool] = append(t.recalled[l.Digest], tool), append(t.queries[tool], l.Query)
	for _, q := range l.terms {
		if list := t.postings[q.term]; len(list) > 0 && list[len(list)-1].tool == tool {
			list[len(list)-1].weight++
		} else if !isStop(q.term) {
			t.postings[q.term] = append(list, posting{tool, 1})
		}
	}
	return true
}

// weigh turns counts into the chance that the term leads to each tool, where each
// tool whose own text has the term counts as one more lesson. So a word that any
// request might have, such as "please", lifts no tool above those that are still
// untaught, and no number of lessons is worth more than a perfect match of the word.
func (t *feedbackIndex) weigh(term string, list []posting) {
	described := len(t.index.postings[term])
	total := float64(1 + described)
	for _, p := range list {
		total += float64(p.weight)
	}
	most := (bm25K1 + 1) * idf(min(described+len(list), len(t.index.tools)), len(t.index.tools))
	for i, p := range list {
		list[i].weight = float32(most * float64(p.weight) / total)
	}
}
