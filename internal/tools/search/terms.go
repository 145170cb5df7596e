package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

const (
	// A word also stands for its first letters, which joins what a stemmer leaves
	// apart: "repo" and "repository", "config" and "configuration".
	prefixLength = 4
	// Marks keep prefixes and stop words from being taken for stems.
	prefixMark, stopMark = "^", "~"
	// A longer run of letters is data, not a word.
	longestWord = 64
)

// An analyzer turns text into terms. It remembers stems, so it serves one goroutine.
type analyzer map[string][]string

// appendTerms appends the terms of text, in order and with their repeats.
func (a analyzer) appendTerms(terms []string, text string) []string {
	for run, spaceless := range runs(fold(text)) {
		if spaceless {
			terms = appendGrams(terms, run)
		} else if len(run) <= 4*longestWord {
			terms = append(terms, a.ofRun(run)...)
		}
	}
	return terms
}

// ofRun takes "GitHub" as "git", "hub" and "github", since a query may write it either way.
func (a analyzer) ofRun(run string) []string {
	terms, known := a[run]
	if known {
		return terms
	}
	words := splitName(run)
	if len(words) > 1 {
		words = append(words, run)
	}
	for _, word := range words {
		word = strings.ToLower(word)
		switch {
		case english.IsStopWord(word):
			terms = append(terms, stopMark+word)
		case utf8.RuneCountInString(word) <= longestWord:
			stem := english.Stem(word, true)
			terms = append(terms, stem, prefixMark+firstRunes(stem, prefixLength))
		}
	}
	a[run] = terms
	return terms
}

func isStop(term string) bool { return strings.HasPrefix(term, stopMark) }

// isWord reports whether a term stands for a whole word that has a meaning of its own.
func isWord(term string) bool { return !isStop(term) && !strings.HasPrefix(term, prefixMark) }

// fold drops accents, and gives full-width letters and ligatures their plain forms.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f {
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

// isSpaceless reports whether r's script puts no space between words, or none before their endings.
func isSpaceless(r rune) bool {
	return r >= 0xe00 && (isEastAsian(r) || unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func isEastAsian(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// runs yields each stretch of letters and digits, and whether its script is spaceless.
func runs(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, spaceless := -1, false
		for i, r := range text {
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && start >= 0 && unicode.IsMark(r)
			if start >= 0 && (!inWord || isSpaceless(r) != spaceless) {
				if !yield(text[start:i], spaceless) {
					return
				}
				start = -1
			}
			if inWord && start < 0 {
				start, spaceless = i, isSpaceless(r)
			}
		}
		if start >= 0 {
			yield(text[start:], spaceless)
		}
	}
}

// appendGrams stands in for a dictionary with each pair of characters, and each that can be a word alone.
func appendGrams(terms []string, run string) []string {
	last := -1
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if unicode.In(r, unicode.Han, unicode.Hangul) || end-i == len(run) {
			terms = append(terms, run[i:end])
		}
		if last >= 0 {
			terms = append(terms, run[last:end])
		}
		last = i
	}
	return terms
}

// splitName splits "getHTTPStatus2" into "get", "HTTP", "Status" and "2", and leaves "URLs" whole.
func splitName(run string) (words []string) {
	letters, start := []rune(run), 0
	lowerAt := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	for i := 1; i < len(letters); i++ {
		before, r := letters[i-1], letters[i]
		plural := lowerAt(i+1) && letters[i+1] == 's' && !lowerAt(i+2)
		if unicode.IsDigit(before) != unicode.IsDigit(r) || unicode.IsUpper(r) && (lowerAt(i-1) || lowerAt(i+1) && !plural) {
			words, start = append(words, string(letters[start:i])), i
		}
	}
	return append(words, string(letters[start:]))
}

func firstRunes(text string, n int) string {
	for i := range text {
		n--
		if n < 0 {
			return text[:i]
		}
	}
	return text
}

// cut returns at most limit bytes of text, and no part of a character.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
