package search

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxPassage is how many bytes of a description are embedded. Its opening says what a tool is for.
	maxPassage = 500
	// maxQueryPassage is about the 256 tokens that small models read; some endpoints refuse more.
	maxQueryPassage = 1000
	// mostRepeats is how often a word may come in a passage: enough for honest prose.
	mostRepeats  = 3
	maxSentences = 8
)

// passage is the text that stands for a tool's meaning.
func (d *document) passage(a analyzer, m *textModel) string {
	var name []string
	for run := range runs(d[nameField]) {
		name = append(name, splitName(run)...)
	}
	return strings.Join(name, " ") + ": " + cut(withoutRepeats(a, m.readable(d[descriptionField])), maxPassage)
}

// withoutRepeats drops a sentence that came before, and a word that follows itself
// or has come too often. A vector is a mean over words, so repeats would pull it.
func withoutRepeats(a analyzer, text string) string {
	var kept, last []string
	said, counts := map[string]bool{}, map[string]int{}
	for _, sentence := range sentences(text) {
		digest := digestOf(queryTerms(a, sentence))
		if said[digest] {
			continue
		}
		said[digest] = true
		for _, piece := range pieces(sentence) {
			terms := slices.DeleteFunc(a.appendTerms(nil, piece), func(term string) bool { return !isWord(term) })
			fresh := slices.ContainsFunc(terms, func(term string) bool { return counts[term] < mostRepeats })
			if len(terms) == 0 || fresh && !slices.Equal(terms, last) {
				kept = append(kept, piece)
				for _, term := range terms {
					counts[term]++
				}
			}
			last = terms
		}
	}
	return strings.Join(strings.Fields(strings.Join(kept, "")), " ")
}

// pieces splits a sentence before each word, so that no punctuation can hide a repeat.
func pieces(sentence string) (all []string) {
	sentence += " "
	start, inWord := 0, false
	for i, r := range sentence {
		letter := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		if letter && !inWord && i > 0 {
			all, start = append(all, sentence[start:i]), i
		}
		inWord = letter
	}
	return append(all, sentence[start:])
}

// sentences splits at line ends, and after punctuation that closes a sentence.
func sentences(text string) (all []string) {
	start, before := 0, ' '
	for i, r := range text + "\n" {
		if r == '\n' || r == ' ' && strings.ContainsRune(".?!;", before) || strings.ContainsRune("。？！；", before) {
			if sentence := strings.TrimSpace(text[start:i]); sentence != "" {
				all = append(all, sentence)
			}
			start = i
		}
		before = r
	}
	return all
}

// queryPassages returns the query, then each of its sentences if it has several: each may need another tool.
func queryPassages(query string) []string {
	query = withoutLiterals(query)
	parts := slices.DeleteFunc(sentences(query), func(sentence string) bool {
		return !slices.ContainsFunc(analyzer{}.appendTerms(nil, sentence), isWord)
	})
	if len(parts) < 2 {
		return []string{query}
	}
	return append([]string{query}, parts[:min(len(parts), maxSentences)]...)
}

// withoutLiterals puts its kind in the place of a URL or a path. Those are a
// call's arguments, and their many pieces would drown what is to be done with them.
func withoutLiterals(query string) string {
	var out strings.Builder
	for line := range strings.Lines(query) {
		for word := range strings.FieldsSeq(line) {
			literal := strings.TrimRight(word, ".,;:?!")
			out.WriteString(kindOf(literal) + word[len(literal):] + " ")
		}
		out.WriteByte('\n')
	}
	return cut(strings.TrimSpace(out.String()), maxQueryPassage)
}

func kindOf(word string) string {
	if u, err := url.Parse(word); err == nil && u.Host != "" && strings.HasPrefix(u.Scheme, "http") {
		return u.Hostname() + " url"
	}
	if !strings.HasPrefix(strings.TrimLeft(word, "~."), "/") || strings.Count(word, "/") < 2 {
		return word
	}
	if extension := path.Ext(word); extension != "" {
		return extension[1:] + " file"
	}
	return "path"
}
