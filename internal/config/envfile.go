package config

import (
	"errors"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config/tree"
)

// loadEnvFile reads an env_file, if n names one, into the current scope.
func (d *decoder) loadEnvFile(n *tree.Node, path string) {
	if n.Scalar() == "" {
		return
	}
	obstacles := len(d.scope.unusableReasons)
	file := absolute(d.dir, d.expand(n.Text, n.At, path))
	if len(d.scope.unusableReasons) > obstacles {
		return
	}
	text, err := d.readInputText(file)
	if err != nil {
		d.markUnusable(n.At, path, "cannot read %q: %v; create the file or correct the path", file, err)
		return
	}
	d.scope.fromFile = map[string]string{}
	for rest := text; ; {
		rest = strings.TrimLeft(rest, " \t\n\u00a0")
		if rest == "" {
			return
		}
		if rest[0] == '#' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		at := Position{File: file, Line: 1 + strings.Count(text[:len(text)-len(rest)], "\n")}
		if rest, err = d.readAssignment(rest, at, path); err != nil {
			d.markUnusable(at, path, "%v", err)
			return
		}
	}
}

// readAssignment takes one NAME=value from the start of text. No error shows the text.
func (d *decoder) readAssignment(text string, at Position, path string) (rest string, err error) {
	name, after, found := strings.Cut(text, "=")
	name = strings.Trim(strings.TrimPrefix(name, "export "), " \t")
	if !found || !isVariableName(strings.NewReplacer(".", "_", "-", "_").Replace(name)) {
		return "", errors.New("this line is not NAME=value; correct it, or start it with #")
	}
	var value string
	start := strings.TrimLeft(after, " \t")
	if strings.HasPrefix(start, `"`) || strings.HasPrefix(start, "'") {
		if value, rest, err = cutQuoted(start); err != nil {
			return "", err
		}
	} else {
		value, rest, _ = strings.Cut(after, "\n")
		value, _, _ = strings.Cut(value, " #")
		value, _, _ = strings.Cut(value, "\t#")
		value = strings.TrimSpace(value)
	}
	if !strings.HasPrefix(start, "'") {
		value = d.expand(value, at, path)
	}
	d.scope.fromFile[name] = value
	return rest, nil
}

// cutQuoted takes a quoted value, which may span lines, and the rest of its last line.
func cutQuoted(text string) (value, rest string, err error) {
	var out strings.Builder
	quote := text[0]
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == quote {
			tail, rest, _ := strings.Cut(text[i+1:], "\n")
			tail = strings.TrimSpace(tail)
			if tail != "" && tail[0] != '#' {
				return "", "", errors.New("text follows the closing quote; put the whole value in one pair of quotes")
			}
			return out.String(), rest, nil
		}
		if c == '\\' && quote == '"' && i+1 < len(text) {
			if escape := strings.IndexByte(`n"\`, text[i+1]); escape >= 0 {
				c = "\n\"\\"[escape]
				i++
			}
		}
		out.WriteByte(c)
	}
	return "", "", errors.New("a quote is never closed; close it")
}
