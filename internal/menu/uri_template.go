package menu

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A template recognises the URIs that an RFC 6570 template expands to (section 3.2). It is more
// lenient than the RFC, because it only chooses the server, which then judges the URI. A strict
// matcher such as yosida95/uritemplate refuses {user-id}, and finds no template for a URI with
// an unescaped "@", ":", space or "é".
type template struct {
	server   string
	prefix   string   // the text before the first expression
	literals []string // the texts between expressions
	rank     int      // its place among all templates
	sample   string   // one of those URIs
	pattern  func() (*regexp.Regexp, error)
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
		t.literals = append(t.literals, literal)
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

// A templateIndex finds a URI's template without trying them all. Each is filed
// under the rarest of its literal texts, which a URI must contain to match it.
type templateIndex struct {
	byLiteral map[string][]*template // each in order of rank
	lengths   []int                  // of those texts
	count     int
}

// add files one server's templates, after all earlier ones.
func (x *templateIndex) add(templates []*template) {
	uses := map[string]int{}
	for _, t := range templates {
		for _, literal := range t.literals {
			uses[literal]++
		}
	}
	if x.byLiteral == nil {
		x.byLiteral = map[string][]*template{}
	}
	for _, t := range templates {
		rarest, fewest := "", -1
		for _, literal := range t.literals {
			if n := uses[literal] + len(x.byLiteral[literal]); literal != "" && (fewest < 0 || n < fewest) {
				rarest, fewest = literal, n
			}
		}
		t.rank, x.count = x.count, x.count+1
		x.byLiteral[rarest] = append(x.byLiteral[rarest], t)
		if !slices.Contains(x.lengths, len(rarest)) {
			x.lengths = append(x.lengths, len(rarest))
		}
	}
}

// first returns the earliest template that matches uri, or nil.
func (x *templateIndex) first(uri string) (found *template) {
	tried := map[string]bool{}
	for _, length := range x.lengths {
		for at := 0; at+length <= len(uri); at++ {
			literal := uri[at : at+length]
			candidates := x.byLiteral[literal]
			if candidates == nil || tried[literal] {
				continue
			}
			tried[literal] = true
			i := slices.IndexFunc(candidates, func(t *template) bool { return t.matches(uri) })
			if i >= 0 && (found == nil || candidates[i].rank < found.rank) {
				found = candidates[i]
			}
		}
	}
	return found
}
