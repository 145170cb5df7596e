package config

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config/tree"
)

// A scope is what expansion knows and learns about one server, model, profile or declared tool.
type scope struct {
	fromFile        map[string]string // its env_file
	unusableReasons []string          // why it cannot be started
	secrets         secrets
}

// unusable joins the reasons, or returns nil if there are none.
func (s *scope) unusable() error {
	if len(s.unusableReasons) == 0 {
		return nil
	}
	return errors.New(strings.Join(s.unusableReasons, "\n"))
}

// markUnusable records why the current server, model, profile or tool cannot be used.
// Outside any of those, it is a fault of the whole file.
func (d *decoder) markUnusable(at Position, path, format string, args ...any) {
	if d.scope == nil {
		d.Fail(at, path, format, args...)
	} else if text := tree.Problemf(at, path, format, args...).String(); !slices.Contains(d.scope.unusableReasons, text) {
		d.scope.unusableReasons = append(d.scope.unusableReasons, text)
	}
}

// textOf returns a scalar's text, expanded if its key asks for that.
func (d *decoder) textOf(n *tree.Node, k key, path string) string {
	if !k.expand {
		return n.Text
	}
	if k.form == "template" {
		return d.expandTemplate(n, path)
	}
	return d.expand(n.Text, n.At, path)
}

// expand replaces variables. What they hold is not expanded again.
func (d *decoder) expand(text string, at Position, path string) string {
	return replaceVariables(text, "${", func(body string) string {
		if file, ok := strings.CutPrefix(body, "file:"); ok {
			return d.fileContent(d.expand(file, at, path), at, path)
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(body, "env:"), ":-")
		if !isVariableName(name) {
			d.markUnusable(at, path, "what follows ${ is not a variable; write ${NAME} or ${NAME:-default}, or $${ for a literal ${")
			return ""
		}
		value, ok := d.lookup(name)
		switch {
		case value == "" && hasFallback:
			return d.expand(fallback, at, path)
		case !ok:
			d.markUnusable(at, path, "the variable %s is not set; set it where maitre starts or in an env_file, or write ${%[1]s:-default}", name)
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
		if inFile, found := d.scope.fromFile[name]; found {
			value, ok = inFile, true
		}
		d.scope.secrets.addVariable(name, value)
	}
	return value, ok
}

func (d *decoder) fileContent(file string, at Position, path string) string {
	text, err := d.readInputText(absolute(d.dir, file))
	if err != nil {
		d.markUnusable(at, path, "cannot read %q: %v; create the file or correct the path", file, err)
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
			depth++
			if depth > tree.MaxDepth {
				return -1
			}
		case '}':
			depth--
			if depth < 0 {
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

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// decodeInScope fills a server, model, profile or declared tool. Each has a scope of variables,
// so that one that is unset stops only that entry, and its secrets are known apart from the others'.
func (d *decoder) decodeInScope(entry any, n *tree.Node, path string) *scope {
	v, s := reflect.ValueOf(entry).Elem(), &scope{}
	d.scope, d.foreign = s, n.Foreign
	if n.Unusable != nil {
		s.unusableReasons = append(s.unusableReasons, n.Unusable.String())
	}
	if slices.Contains(keyNames(v.Type()), "env_file") {
		d.loadEnvFile(n.Get("env_file"), tree.JoinKey(path, "env_file"))
	}
	d.decodeStruct(v, n, path)
	d.scope, d.foreign = nil, false
	return s
}
