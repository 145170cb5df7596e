package config

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// A scope is what expansion knows and learns about one server, model, profile or own tool.
type scope struct {
	fromFile  map[string]string // its env_file
	obstacles []string          // why it cannot be started
	secrets   secrets
}

// unusable joins the obstacles, or returns nil if there are none.
func (s *scope) unusable() error {
	if len(s.obstacles) == 0 {
		return nil
	}
	return errors.New(strings.Join(s.obstacles, "\n"))
}

// obstacle records what stops the owner of the current scope. Outside one it is a fault of the file.
func (d *decoder) obstacle(at Position, path, format string, args ...any) {
	if d.scope == nil {
		d.fail(at, path, format, args...)
	} else if text := problem(at, path, format, args...).String(); !slices.Contains(d.scope.obstacles, text) {
		d.scope.obstacles = append(d.scope.obstacles, text)
	}
}

// textOf returns a scalar's text, expanded if its key asks for that.
func (d *decoder) textOf(n *node, k key, path string) string {
	if !k.expand {
		return n.text
	}
	if k.form == "template" {
		return d.expandTemplate(n, path)
	}
	return d.expand(n.text, n.at, path)
}

// expand replaces variables. What they hold is not expanded again.
func (d *decoder) expand(text string, at Position, path string) string {
	return replaceVariables(text, "${", func(body string) string {
		if file, ok := strings.CutPrefix(body, "file:"); ok {
			return d.fileContent(d.expand(file, at, path), at, path)
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(body, "env:"), ":-")
		if !isVariableName(name) {
			d.obstacle(at, path, "what follows ${ is not a variable; write ${NAME} or ${NAME:-default}, or $${ for a literal ${")
			return ""
		}
		value, ok := d.lookup(name)
		switch {
		case value == "" && hasFallback:
			return d.expand(fallback, at, path)
		case !ok:
			d.obstacle(at, path, "the variable %s is not set; set it where maitre starts or in an env_file, or write ${%[1]s:-default}", name)
			return "${" + name + "}"
		}
		return value
	})
}

func (d *decoder) lookup(name string) (string, bool) {
	value, ok := os.LookupEnv(name)
	if !ok && name == "HOME" { // Windows has none, and some clients remove it
		value = fsutil.HomeDir()
		ok = value != ""
	}
	if d.scope != nil {
		if own, found := d.scope.fromFile[name]; found {
			value, ok = own, true
		}
		d.scope.secrets.addVariable(name, value)
	}
	return value, ok
}

func (d *decoder) fileContent(file string, at Position, path string) string {
	text, err := d.readInputText(absolute(d.dir, file))
	if err != nil {
		d.obstacle(at, path, "cannot read %q: %v; create the file or correct the path", file, err)
	}
	text = strings.TrimSpace(text)
	if d.scope != nil {
		d.scope.secrets.addVariable("", text)
	}
	return text
}

// replaceVariables puts replace(body) for each ${body}, and literal for each $${
// and each ${ that is never closed.
func replaceVariables(text, literal string, replace func(body string) string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text
		}
		escaped := strings.HasSuffix(before, "$")
		out.WriteString(strings.TrimSuffix(before, "$"))
		if end := closingBrace(rest); escaped || end < 0 {
			out.WriteString(literal)
			text = rest
		} else {
			out.WriteString(replace(rest[:end]))
			text = rest[end+1:]
		}
	}
}

// closingBrace finds the end of a variable, whose default may hold braces of its own.
func closingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			if depth++; depth > maxDepth {
				return -1
			}
		case '}':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

func isVariableName(name string) bool { return name != "" && nameLength(name) == len(name) }

// nameLength measures the variable name at the start of text.
func nameLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && !isLetter(c) && (i == 0 || !isDigit(c)) {
			return i
		}
	}
	return len(text)
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// EscapeText makes text safe to put where variables expand: it then loads as it is.
func EscapeText(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// MapVariables replaces each ${NAME} and ${NAME:-default} in text, those inside a default first.
// What is literal stays so.
func MapVariables(text string, change func(name, fallback string) string) string {
	return replaceVariables(text, "$${", func(body string) string {
		name, fallback, _ := strings.Cut(body, ":-")
		return change(name, MapVariables(fallback, change))
	})
}
