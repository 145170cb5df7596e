// Package tree reads a YAML, JSON or TOML file into one kind of tree, in which each
// value knows its line and column, and gathers problems with their places.
//
// It bounds what a file can make a parser spend, and its errors quote no value,
// which may be a secret. What the keys mean is left to package config.
package tree

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// A Format is the syntax of a file.
type Format int

// The formats.
const (
	YAML Format = iota
	JSON
	TOML
)

// MaxDepth bounds nesting, and so ends a YAML alias that holds itself.
const MaxDepth = 200

// A Source is a file that is being read, with the problems found in it so far.
type Source struct {
	*Report
	Name   string // as the user gave it
	Path   string // absolute
	Format Format
	Text   []byte // as UTF-8 with plain line ends

	lastOffset int // where the last position was, as the next is rarely far on
	last       Position
}

// Read returns the file's tree, which is a map, or nil after reporting a fault.
func (s *Source) Read(data []byte) *Node {
	text, err := fsutil.Text(data)
	s.Text = []byte(text)
	if err != nil {
		s.Fail(s.position(len(s.Text)), "", "%v", err)
		return nil
	}
	s.Format = formatOf(s.Name, s.Text)
	if offset, err := checkLimits(s.Format, s.Text); err != nil {
		s.Fail(s.position(offset), "", "%v", err)
		return nil
	}
	var root *Node
	switch s.Format {
	case JSON:
		root = s.readJSON()
	case TOML:
		root = s.readTOML()
	case YAML:
		root = s.readYAML()
	}
	switch {
	case len(s.Faults) > 0:
		return nil
	case len(bytes.TrimSpace(s.Text)) == 0:
		s.Warn(Position{File: s.Name}, "", `the file is empty; list your servers under "servers"`)
		fallthrough
	case !root.IsSet():
		return &Node{Kind: Map, At: s.position(0)}
	case root.Kind != Map:
		s.Fail(root.At, "", `the file holds %s, not a map; list the servers by name under "servers"`, root.Kind)
		return nil
	}
	return root
}

// formatOf goes by the file's name, or else by how its text starts.
func formatOf(name string, text []byte) Format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml":
		return YAML
	case ".json", ".jsonc", ".json5":
		return JSON
	case ".toml":
		return TOML
	}
	start := bytes.TrimSpace(text)
	switch {
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("/")):
		return JSON
	case bytes.Contains(text, []byte("[mcp_servers")):
		return TOML
	}
	return YAML
}

// position turns an offset in the text into a line and column.
func (s *Source) position(offset int) Position {
	offset = min(offset, len(s.Text))
	if s.last.Line == 0 || offset < s.lastOffset {
		s.lastOffset, s.last = 0, Position{File: s.Name, Line: 1, Column: 1}
	}
	for _, c := range s.Text[s.lastOffset:offset] {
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
func (s *Source) line(number int) string {
	for line := range bytes.Lines(s.Text) {
		number--
		if number == 0 {
			return string(line)
		}
	}
	return ""
}

// syntaxFault reports text that does not parse. Characters pasted from a web page
// explain more than the parser's own guess, so they take the place of fix.
func (s *Source) syntaxFault(at Position, cause, fix string) {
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
	s.Fail(at, "", "%s; %s", cause, fix)
}

// dropRepeats keeps the last value of a repeated key. In JSON that is what
// clients do, so it is only a warning there.
func (s *Source) dropRepeats(n *Node) {
	seen := make(map[string]*Node, len(n.Items))
	for _, item := range n.Items {
		first := seen[item.Key]
		switch {
		case first == nil:
		case s.Format == JSON:
			s.Warn(item.KeyAt, "", "%q is also on line %d, which is ignored; rename or remove one", item.Key, first.KeyAt.Line)
		default:
			s.Fail(item.KeyAt, "", "%q is already on line %d; rename or remove one", item.Key, first.KeyAt.Line)
		}
		seen[item.Key] = item
	}
	n.Items = slices.DeleteFunc(n.Items, func(item *Node) bool { return seen[item.Key] != item })
}

// NewSource prepares to read the file at path, which is empty for text that came from no file.
func NewSource(path string) *Source {
	s := &Source{Report: &Report{}, Name: path, Path: path}
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		s.Path = abs
	}
	return s
}

// Folder returns the file's folder, or the working folder for text that came from no file.
func (s *Source) Folder() string {
	if dir, err := filepath.Abs(filepath.Dir(s.Path)); err == nil {
		return dir
	}
	return filepath.Dir(s.Path)
}
