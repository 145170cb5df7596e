package lint

import (
	"regexp"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A text is one string of a definition.
type text struct{ place, raw, lower string }

func newText(place, raw string) text {
	return text{place, raw, strings.ReplaceAll(strings.ToLower(prose.OneLine(raw)), "’", "'")}
}

// textsOf returns every key and string that a model may be shown, the description first.
func textsOf(definition wire.Value) []text {
	texts := []text{newText("description", definition.Get("description").Text())}
	for _, key := range [...]string{"title", "annotations", "inputSchema", "outputSchema"} {
		if all := appendStrings(nil, definition.Get(key), 0); all != nil {
			texts = append(texts, newText(key, strings.Join(all, " . ")))
		}
	}
	return texts
}

func appendStrings(all []string, v wire.Value, depth int) []string {
	if v.IsString() {
		return append(all, v.Text())
	}
	if depth > 2*maxDepth { // read what is left as it is written, rather than miss it
		return append(all, string(v))
	}
	for member := range v.Members() {
		all = appendStrings(append(all, member.Key.Text()), member.Value, depth+1)
	}
	for _, item := range v.Items() {
		all = appendStrings(all, item, depth+1)
	}
	return all
}

// A phrase is a pattern on lower-case text. It is tried only where one of its
// cues occurs, since most texts have none and a search for those is far quicker.
type phrase struct {
	cues    []string
	pattern *regexp.Regexp
}

func newPhrase(cues, pattern string) phrase {
	return phrase{strings.Split(cues, "|"), regexp.MustCompile(pattern)}
}

func firstPhrase(phrases []phrase, t text) string {
	for _, p := range phrases {
		if prose.ContainsAny(t.lower, p.cues...) {
			if match := p.pattern.FindString(t.lower); match != "" {
				return match
			}
		}
	}
	return ""
}
