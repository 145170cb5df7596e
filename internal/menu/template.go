package menu

import (
	"regexp"
	"strings"
	"sync"
)

// A template recognises the URIs that an RFC 6570 template expands to.
type template struct {
	server  string
	prefix  string // the text before the first expression
	sample  string // one of those URIs
	pattern func() (*regexp.Regexp, error)
}

func newTemplate(server, text string) *template {
	t := &template{server: server}
	t.prefix, _, _ = strings.Cut(text, "{")
	var source, sample strings.Builder
	for text != "" {
		literal, rest, _ := strings.Cut(text, "{")
		expression, rest, closed := strings.Cut(rest, "}")
		if !closed {
			literal, rest = text, ""
		}
		source.WriteString(regexp.QuoteMeta(literal))
		sample.WriteString(literal)
		if closed {
			pattern, example := expansion(expression)
			source.WriteString(pattern)
			sample.WriteString(example)
		}
		text = rest
	}
	t.sample = sample.String()
	t.pattern = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`(?s)^` + source.String() + `$`) })
	return t
}

// expansion returns a pattern for what an expression may become, and an example of it.
func expansion(expression string) (pattern, example string) {
	switch operator := expression[:min(1, len(expression))]; {
	case operator == "?" || operator == "&":
		return `(?:[?&].*)?`, ""
	case operator == "#" || operator == "/":
		return `(?:` + operator + `.*)?`, operator + "x"
	case operator == "." || operator == ";":
		return `(?:[` + operator + `][^/]*)?`, operator + "x"
	case operator == "+" || strings.HasSuffix(expression, "*"):
		return `.*`, "x"
	}
	return `[^/]*`, "x"
}

func (t *template) matches(uri string) bool {
	if !strings.HasPrefix(uri, t.prefix) {
		return false
	}
	pattern, err := t.pattern()
	return err == nil && pattern.MatchString(uri)
}
