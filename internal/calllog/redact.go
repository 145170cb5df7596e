package calllog

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/wire"
)

const (
	redacted = "[redacted]"
	// A hidden value such as 1 or "." would match everywhere, and tells nothing.
	minHidden = 4
	// One shorter than this counts only as a whole word.
	minAnywhere = 8
)

// A redactor is the texts to keep out of the log, each in every spelling.
type redactor []needle

type needle struct {
	text     string
	wordOnly bool
}

func redactorOf(secrets []string) (r redactor) {
	for _, secret := range secrets {
		r = r.with(secret, false)
	}
	return slices.Clip(r) // so that each call's additions are its own
}

// withHidden adds the strings and numbers in values, at any depth.
func (r redactor) withHidden(values []wire.Value) redactor {
	for _, value := range values {
		text := value.Text()
		if value.IsNumber() {
			text = string(value)
		}
		if len(strings.TrimSpace(text)) >= minHidden {
			r = r.with(text, len(text) < minAnywhere)
		}
		inner := value.Items()
		for member := range value.Members() {
			inner = append(inner, member.Value)
		}
		r = r.withHidden(inner)
	}
	return r
}

// with adds text as it is, and as it reads in a URL or in JSON inside a string.
func (r redactor) with(text string, wordOnly bool) redactor {
	if text == "" {
		return r
	}
	forms := []string{text}
	if inQuery := url.QueryEscape(text); inQuery != text {
		quoted := wire.String(text)
		inJSON := string(quoted[1 : len(quoted)-1])
		ascii := escapeRunes(inJSON, func(c rune) bool { return c > '~' })
		forms = append(forms, inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(text), inJSON,
			ascii, strings.ReplaceAll(ascii, "/", `\/`), // as Python and PHP write it
			escapeRunes(inJSON, func(c rune) bool { return strings.ContainsRune("<>&", c) })) // as Go does
		slices.Sort(forms)
	}
	for _, form := range slices.Compact(forms) {
		r = append(r, needle{form, wordOnly})
	}
	return r
}

func escapeRunes(text string, escapes func(rune) bool) string {
	var out []byte
	for _, c := range text {
		if !escapes(c) {
			out = append(out, string(c)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

// brief redacts text and keeps at most limit bytes of it.
func (r redactor) brief(text string, limit int) string {
	if len(text) > limit {
		return capped(r.text(text[:limit], true, true), limit) + "…"
	}
	return capped(r.text(text, false, true), limit+len(redacted))
}

func capped(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// text redacts plain text. If that was cut short, whatever at its end could be the start of a needle goes too.
func (r redactor) text(text string, cut, words bool) string {
	var spans [][2]int
	end := len(text)
	for _, n := range r {
		if n.wordOnly && !words {
			continue
		}
		spans = n.find(spans, text)
		for at := max(0, len(text)-len(n.text)+1); cut && at < end; at++ {
			if strings.HasPrefix(n.text, text[at:]) {
				end = at
			}
		}
	}
	if spans == nil {
		return text[:end]
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] > end {
			break
		}
		if span[0] >= done {
			out.WriteString(text[done:span[0]])
			out.WriteString(redacted)
		}
		done = max(done, span[1])
	}
	out.WriteString(text[min(done, end):end])
	return out.String()
}

// find appends where n is in text, overlaps included.
func (n needle) find(spans [][2]int, text string) [][2]int {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], n.text)
		if i < 0 {
			return spans
		}
		from += i
		if to := from + len(n.text); !n.wordOnly || !joined(text, from) && !joined(text, to) {
			spans = append(spans, [2]int{from, to})
		}
	}
}

// joined reports whether a word runs across the place before text[at].
func joined(text string, at int) bool {
	inWord := func(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }
	return at > 0 && at < len(text) && inWord(text[at-1]) && inWord(text[at])
}

// IsRedacted reports whether a logged body had a secret or a hidden value taken out.
func IsRedacted(body string) bool {
	return strings.Contains(body, redacted) || strings.Contains(body, menu.Masked)
}
