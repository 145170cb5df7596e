package bert

import (
	"fmt"
	"iter"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	unorm "golang.org/x/text/unicode/norm"
)

// longestWord is the most characters that BERT's tokenizer tries to split.
const longestWord = 100

// A vocabulary is an uncased WordPiece tokenizer.
type vocabulary struct {
	starts, rests        map[string]int32 // pieces that open a word, and those that go on with one
	unknown, first, last int32
}

func readVocabulary(path string, size int) (vocabulary, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return vocabulary{}, err
	}
	return parseVocabulary(string(data), size)
}

func parseVocabulary(text string, size int) (vocabulary, error) {
	v := vocabulary{starts: map[string]int32{}, rests: map[string]int32{}}
	var id int32
	for line := range strings.Lines(text) {
		piece := strings.TrimRight(line, "\r\n")
		if rest, ok := strings.CutPrefix(piece, "##"); ok {
			v.rests[rest] = id
		} else {
			v.starts[piece] = id
		}
		id++
	}
	var found [3]bool
	v.unknown, found[0] = v.starts["[UNK]"]
	v.first, found[1] = v.starts["[CLS]"]
	v.last, found[2] = v.starts["[SEP]"]
	if found != [3]bool{true, true, true} || int(id) > size {
		return v, fmt.Errorf("%s is not this model's WordPiece vocabulary; take all the files from one model", vocabFile)
	}
	return v, nil
}

// encode returns at most limit tokens, the opening and closing ones included.
// A text that spells a special token gets no such token.
func (v vocabulary) encode(text string, limit int) []int32 {
	tokens := []int32{v.first}
	for word := range words(text) {
		tokens = v.appendPieces(tokens, word)
		if len(tokens) >= limit-1 {
			tokens = tokens[:limit-1]
			break
		}
	}
	return append(tokens, v.last)
}

// appendPieces takes the longest piece each time. A word with any unknown part is unknown as a whole.
func (v vocabulary) appendPieces(tokens []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > longestWord {
		return append(tokens, v.unknown)
	}
	before, pieces := len(tokens), v.starts
	for end := len(word); word != ""; {
		if id, ok := pieces[word[:end]]; ok {
			tokens, word, pieces = append(tokens, id), word[end:], v.rests
			end = len(word)
		} else if end > 1 {
			end--
		} else {
			return append(tokens[:before], v.unknown)
		}
	}
	return tokens
}

// words lowers the text, drops its accents, and splits it at spaces and around punctuation and ideographs.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var word []byte
		flush := func() bool {
			done := word
			word = word[:0]
			return len(done) == 0 || yield(string(done))
		}
		for _, r := range unorm.NFD.String(text) {
			switch {
			case r == '\t' || r == '\n' || r == '\r' || unicode.Is(unicode.Z, r):
				if !flush() {
					return
				}
			case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Mn):
			case isSingleToken(r):
				if !flush() || !yield(string(r)) {
					return
				}
			default:
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
		}
		flush()
	}
}

func isSingleToken(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return unicode.IsPunct(r) || r >= 0x3400 && unicode.Is(unicode.Han, r)
}

// ReadsIdeographs reports whether the model was made for Chinese or Japanese too.
// An English one knows a few hundred characters, and makes noise of the rest.
func (m *Model) ReadsIdeographs() bool {
	known := 0
	for piece := range m.vocabulary.starts {
		if r, _ := utf8.DecodeRuneInString(piece); unicode.Is(unicode.Han, r) {
			known++
		}
	}
	return known > 2000
}
