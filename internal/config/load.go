package config

import (
	"path/filepath"
	"reflect"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	newestVersion = 1
	maxIncluded   = 64 << 20
)

// Load reads the config at path. Its error is an *Error.
func Load(path string) (*Config, error) {
	data, err := fsutil.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return Parse(path, data)
}

func unreadable(path string, cause error) error {
	fault := problem(Position{File: path}, "", "cannot read the config: %v; check the path in --config or MAITRE_CONFIG", cause)
	return &Error{Problems: []Problem{fault}, cause: cause}
}

// Parse loads data as if it were the file at path, whose name tells the format and
// whose folder is where relative paths start. The path may be empty. Its error is an *Error.
func Parse(path string, data []byte) (*Config, error) {
	s := newSource(path)
	root := s.translated(data)
	if root == nil {
		return nil, s.err()
	}
	c := &Config{Path: s.path, Hash: Hash(data)}
	d := &decoder{source: s, dir: s.folder()}
	d.decodeStruct(reflect.ValueOf(c).Elem(), root, "")
	if err := s.err(); err != nil {
		return nil, err
	}
	c.Warnings, c.inputs = inFileOrder(s.warnings), d.inputs
	return c, nil
}

// An Entry is a server as it would be written in maitre.yaml, its variables unexpanded.
type Entry struct {
	Name     string
	At       Position
	Keys     wire.Value // an object; keys that neither maitre nor a known client has are kept
	Unusable *Problem   // what it asks for that maitre cannot do, or nil
}

// Translate returns the servers of a file in any dialect, with warnings. It reads no
// variable, so no secret from the environment is in the result. Its error is an *Error.
func Translate(path string, data []byte) ([]Entry, []Problem, error) {
	s := newSource(path)
	root := s.translated(data)
	if err := s.err(); err != nil {
		return nil, nil, err
	}
	var entries []Entry
	for _, n := range root.get("servers").children() {
		keys := n.appendJSON(nil, (*node).scalar)
		entries = append(entries, Entry{Name: n.key, At: n.keyAt, Keys: keys, Unusable: n.unusable})
	}
	return entries, inFileOrder(s.warnings), nil
}

func newSource(path string) *source {
	s := &source{report: &report{}, name: path, path: path}
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		s.path = abs
	}
	return s
}

// folder is the file's own, or the working folder for text that came from no file.
func (s *source) folder() string {
	if dir, err := filepath.Abs(filepath.Dir(s.path)); err == nil {
		return dir
	}
	return filepath.Dir(s.path)
}

// translated returns the file's tree in maitre's spelling, or nil after reporting a fault.
func (s *source) translated(data []byte) *node {
	root := s.read(data)
	if root == nil {
		return nil
	}
	translate(s, root)
	// A newer file would otherwise drown this in errors about its new keys.
	if version, _ := parseCount(root.get("version").scalar()); version > newestVersion {
		s.faults, s.newer = nil, true
		s.fail(root.get("version").at, "version", "this file is version %d, and this maitre reads version %d; upgrade maitre", version, newestVersion)
		return nil
	}
	return root
}

// refuseNewer finds no other fault, since an edit may be meant to mend it.
func refuseNewer(path string, data []byte) error {
	s := newSource(path)
	if s.translated(data); !s.newer {
		return nil
	}
	return s.err()
}
