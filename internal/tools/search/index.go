package search

import (
	"math"
	"slices"
	"sync"

	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// BM25's usual constants: how soon more matches stop counting, and how much length weighs.
	bm25K1, bm25B = 1.2, 0.75
	// Stop words count only in a name, and only enough to tell turn_on from turn_off.
	stopWeight = 0.1
)

// An index finds tools by their terms. It is never changed once made.
//
// Its weights are BM25F's, but for one thing: a term counts once in a field,
// while each repeat makes the field longer. So repeating can only lower a score.
type index struct {
	tools        []*menu.Tool // a tool's number is its place here
	documents    []document
	byName       map[string]int32
	postings     map[string][]posting
	accumulators sync.Pool
}

// A posting is what one term adds to one tool's score.
type posting struct {
	tool   int32
	weight float32
}

// An analyzedField is the distinct terms of a field, by number, and its length with repeats.
type analyzedField struct {
	terms  []int32
	length int
}

type indexer struct {
	analyzer analyzer
	numbers  map[string]int32
	buffer   []string
}

func newIndex(tools []*menu.Tool, groups []*menu.Group) *index {
	x := &index{byName: make(map[string]int32, len(tools))}
	places := map[string]string{}
	describePlaces(places, groups, "")
	for _, tool := range tools {
		if tool.ForModel() {
			x.byName[tool.Name] = int32(len(x.tools))
			x.tools, x.documents = append(x.tools, tool), append(x.documents, newDocument(tool, places[tool.Group]))
		}
	}
	in := indexer{analyzer: analyzer{}, numbers: map[string]int32{}}
	fields := make([][fieldCount]analyzedField, len(x.tools))
	for i, d := range x.documents {
		for f, text := range d {
			fields[i][f] = in.analyze(text, f == nameField)
		}
	}
	lists := buildPostings(fields, len(in.numbers))
	x.postings = make(map[string][]posting, len(lists))
	for term, number := range in.numbers {
		weight := idf(len(lists[number]), len(x.tools))
		if isStop(term) {
			weight *= stopWeight
		}
		for i, p := range lists[number] {
			lists[number][i].weight = float32(weight * saturate(float64(p.weight)))
		}
		x.postings[term] = lists[number]
	}
	return x
}

func (in *indexer) analyze(text string, withStopWords bool) analyzedField {
	in.buffer = in.analyzer.appendTerms(in.buffer[:0], text)
	terms := make([]int32, 0, len(in.buffer))
	for _, term := range in.buffer {
		if !withStopWords && isStop(term) {
			continue
		}
		number, known := in.numbers[term]
		if !known {
			number = int32(len(in.numbers))
			in.numbers[term] = number
		}
		terms = append(terms, number)
	}
	slices.Sort(terms)
	return analyzedField{length: len(terms), terms: slices.Compact(terms)}
}

// buildPostings lists each term's tools, with the weights of the fields that have it.
func buildPostings(tools [][fieldCount]analyzedField, termCount int) [][]posting {
	lists := make([][]posting, termCount)
	mean := meanLengths(tools)
	for tool := range tools {
		for f, field := range &tools[tool] {
			weight := float32(fieldWeights[f] / (1 - bm25B + bm25B*float64(field.length)/mean[f]))
			for _, term := range field.terms {
				if list := lists[term]; len(list) > 0 && list[len(list)-1].tool == int32(tool) {
					list[len(list)-1].weight += weight
				} else {
					lists[term] = append(list, posting{int32(tool), weight})
				}
			}
		}
	}
	return lists
}

// meanLengths leaves repeats out, so that one tool's repeats change no other's score.
func meanLengths(tools [][fieldCount]analyzedField) (means [fieldCount]float64) {
	for f := range means {
		terms, filled := 0, 0
		for tool := range tools {
			n := len(tools[tool][f].terms)
			terms, filled = terms+n, filled+min(n, 1)
		}
		means[f] = float64(max(terms, 1)) / float64(max(filled, 1))
	}
	return means
}

// idf is the inverse document frequency of a term that some of all tools have.
func idf(some, all int) float64 {
	return math.Log(1 + (float64(all-some)+0.5)/(float64(some)+0.5))
}

func saturate(count float64) float64 { return count * (bm25K1 + 1) / (count + bm25K1) }

// A queryTerm is a distinct term of a query, which weighs more if it came several times.
type queryTerm struct {
	term   string
	weight float32
}

// queryTerms returns them sorted, so that the order of words changes nothing.
func queryTerms(a analyzer, text string) (distinct []queryTerm) {
	terms := a.appendTerms(nil, text)
	slices.Sort(terms)
	for start, end := 0, 1; start < len(terms); end++ {
		if end == len(terms) || terms[end] != terms[start] {
			distinct, start = append(distinct, queryTerm{terms[start], float32(saturate(float64(end - start)))}), end
		}
	}
	return distinct
}
