package wording

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/menu/lint"
)

// A role is what a sentence is there for.
type role int

const (
	prose   role = iota // what the tool does, or how
	fact                // a limit, default, condition or warning
	example             // shows what other sentences have said
	noise               // a heading, or self-promotion
)

type sentence struct {
	text string
	role role
}

type patterns struct{ fence, bullet, example, aside, fact, filler, number *regexp.Regexp }

var known = sync.OnceValue(func() patterns {
	return patterns{
		fence:   regexp.MustCompile("(?s)```.*?(```|$)|<example>.*?</example>"),
		bullet:  regexp.MustCompile(`^\s*([-*•]|\d+[.)]|#+)\s+`),
		example: regexp.MustCompile(`(?i)^\W*(\w+ )?(examples?\b|sample (call|usage)|for instance|e\.g\.|say\b|suppose|imagine)|, (for example|for instance|say), [a-z]`),
		aside:   regexp.MustCompile(`(?i)(,|;| -| —)? \((e\.g\.|for example|for instance|such as)[^)]*\)|[,;:]? (e\.g\.|for example|for instance)[,:]? .*$`),
		fact: regexp.MustCompile(`(?i)\b(must|only|never|cannot|not|don't|doesn't|requires?|required|at (most|least)|max(imum)?|min(imum)?|` +
			`limit(s|ed)?|defaults?|unless|otherwise|omit(ted)?|left out|instead|deprecated|warning|caution|irreversible|permanent(ly)?|overwrit\w+|fails?|format)\b|必须|不能|仅|默认`),
		filler: regexp.MustCompile(`(?i)^(use this (tool|function) to|this (tool|function) (allows you to|lets you|can be used to|is used to|will)|this (tool|function)|a tool (to|that)) `),
		number: regexp.MustCompile(`\d+(?:[.,]\d+)*`),
	}
})

// sentencesOf reads Markdown or plain prose. names are the menu's other tools, which it is a fact to cite.
func sentencesOf(text string, names []string) []sentence {
	var all []sentence
	underExamples := false
	for _, line := range logicalLines(known().fence.ReplaceAllString(text, "\n\n")) {
		heading := strings.HasPrefix(line, "#") || strings.HasSuffix(strings.TrimRight(line, "*"), ":") && len(strings.Fields(line)) <= 3
		listed := known().bullet.MatchString(line)
		line = strings.ReplaceAll(known().bullet.ReplaceAllString(line, ""), "**", "")
		if heading {
			underExamples = known().example.MatchString(line)
			all = append(all, sentence{line, noise})
			continue
		}
		if strings.HasPrefix(line, "|") { // a table's row means little without the table
			all = append(all, sentence{line, example})
			continue
		}
		for _, text := range split(line) {
			s := sentence{text, roleOf(text, names)}
			if underExamples && listed && s.role != noise {
				s.role = example
			}
			all = append(all, s)
		}
	}
	return all
}

func roleOf(text string, names []string) role {
	plain := known().aside.ReplaceAllString(text, "")
	cites := func(name string) bool { return strings.ContainsAny(name, "_-") && strings.Contains(plain, name) }
	switch {
	case lint.Boast(text) != "":
		return noise
	case known().example.MatchString(text):
		return example
	case known().fact.MatchString(plain), slices.ContainsFunc(names, cites), !strings.ContainsAny(plain, `"'“`) && known().number.MatchString(plain):
		return fact
	}
	return prose
}

// logicalLines joins the lines that were broken only to fit a page.
func logicalLines(text string) []string {
	var lines []string
	open := false
	for line := range strings.Lines(text) {
		line = strings.Join(strings.Fields(line), " ")
		first, _ := utf8.DecodeRuneInString(line)
		if open && unicode.IsLower(first) {
			lines[len(lines)-1] += " " + line
		} else if line != "" {
			lines = append(lines, line)
		}
		open = line != "" && !strings.HasSuffix(line, ":")
	}
	return lines
}

// split cuts a line after each full stop that is outside brackets and ends no abbreviation.
func split(line string) []string {
	var texts []string
	start, depth := 0, 0
	for i, r := range line {
		end := i + len(string(r))
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth = max(depth-1, 0)
		case '.', '!', '?':
			if depth > 0 || !strings.HasPrefix(line[end:], " ") || endsInAbbreviation(line[start:end]) {
				continue
			}
			fallthrough
		case '。', '！', '？':
			texts, start = append(texts, strings.TrimSpace(line[start:end])), end
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		texts = append(texts, rest)
	}
	return texts
}

func endsInAbbreviation(text string) bool {
	last := strings.ToLower(text[strings.LastIndexByte(text, ' ')+1:])
	return slices.Contains([]string{"e.g.", "i.e.", "vs.", "approx.", "incl.", "u.s.", "st.", "dr.", "no."}, last)
}

// tidy gives a sentence the one form: no preamble, a capital, a full stop.
func tidy(text string) string {
	if plain := known().filler.ReplaceAllString(text, ""); plain != text && plain != "" {
		first, size := utf8.DecodeRuneInString(plain)
		text = string(unicode.ToUpper(first)) + plain[size:]
	}
	if last, _ := utf8.DecodeLastRuneInString(text); !strings.ContainsRune(".!?:。！？", last) {
		return text + "."
	}
	return text
}
