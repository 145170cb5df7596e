package config

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

type format int

const (
	yamlFormat format = iota
	jsonFormat
	tomlFormat
)

// maxDepth bounds nesting, and so ends a YAML alias that holds itself.
const maxDepth = 200

// A source is a file's text, as UTF-8 with plain line ends.
type source struct {
	*report
	name   string // as the user gave it
	path   string // absolute
	format format
	text   []byte
	newer  bool // it is of a format that only a later release knows

	lastOffset int // where the last position was, as the next is rarely far on
	last       Position
}

// read returns the file's tree, which is a map, or nil after reporting a fault.
func (s *source) read(data []byte) *node {
	text, err := fsutil.Text(data)
	s.text = []byte(text)
	if err != nil {
		s.fail(s.position(len(s.text)), "", "%v", err)
		return nil
	}
	s.format = formatOf(s.name, s.text)
	if offset, err := checkLimits(s.format, s.text); err != nil {
		s.fail(s.position(offset), "", "%v", err)
		return nil
	}
	var root *node
	switch s.format {
	case jsonFormat:
		root = s.readJSON()
	case tomlFormat:
		root = s.readTOML()
	case yamlFormat:
		root = s.readYAML()
	}
	switch {
	case len(s.faults) > 0:
		return nil
	case len(bytes.TrimSpace(s.text)) == 0:
		s.warn(Position{File: s.name}, "", `the file is empty; list your servers under "servers"`)
		fallthrough
	case !root.isSet():
		return &node{kind: mapKind, at: s.position(0)}
	case root.kind != mapKind:
		s.fail(root.at, "", `the file holds %s, not a map; list the servers by name under "servers"`, root.kind)
		return nil
	}
	return root
}

// formatOf goes by the file's name, or else by how its text starts.
func formatOf(name string, text []byte) format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml":
		return yamlFormat
	case ".json", ".jsonc", ".json5":
		return jsonFormat
	case ".toml":
		return tomlFormat
	}
	start := bytes.TrimSpace(text)
	switch {
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("/")):
		return jsonFormat
	case bytes.Contains(text, []byte("[mcp_servers")):
		return tomlFormat
	}
	return yamlFormat
}

// position turns an offset in the text into a line and column.
func (s *source) position(offset int) Position {
	offset = min(offset, len(s.text))
	if s.last.Line == 0 || offset < s.lastOffset {
		s.lastOffset, s.last = 0, Position{File: s.name, Line: 1, Column: 1}
	}
	for _, c := range s.text[s.lastOffset:offset] {
		if c == '\n' {
			s.last.Line, s.last.Column = s.last.Line+1, 1
		} else if utf8.RuneStart(c) {
			s.last.Column++
		}
	}
	s.lastOffset = offset
	return s.last
}

// line returns the text of a line, for choosing a hint. It is never shown: it may hold a secret.
func (s *source) line(number int) string {
	for line := range bytes.Lines(s.text) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}

// syntaxFault reports text that does not parse. Characters pasted from a web page
// explain more than the parser's own guess, so they take the place of fix.
func (s *source) syntaxFault(at Position, cause, fix string) {
	switch line := s.line(at.Line); {
	case strings.HasPrefix(line, "```"):
		fix = "remove the Markdown fence (```) from around the config"
	case strings.ContainsAny(line, "“”‘’"):
		fix = `replace the curly quotes with straight ones (")`
	case strings.ContainsAny(line, "\u00a0\u200b\ufeff"):
		fix = "this line holds a no-break or invisible space: type it again"
	case strings.Contains(s.line(at.Line-1), ":\u00a0"):
		fix = "the line above has a no-break space after its colon: type it again"
	}
	s.fail(at, "", "%s; %s", cause, fix)
}

// dropRepeats keeps the last value of a repeated key. In JSON that is what
// clients do, so it is only a warning there.
func (s *source) dropRepeats(n *node) {
	seen := make(map[string]*node, len(n.items))
	for _, item := range n.items {
		first := seen[item.key]
		switch {
		case first == nil:
		case s.format == jsonFormat:
			s.warn(item.keyAt, "", "%q is also on line %d, which is ignored; rename or remove one", item.key, first.keyAt.Line)
		default:
			s.fail(item.keyAt, "", "%q is already on line %d; rename or remove one", item.key, first.keyAt.Line)
		}
		seen[item.key] = item
	}
	n.items = slices.DeleteFunc(n.items, func(item *node) bool { return seen[item.key] != item })
}
