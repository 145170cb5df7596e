package config

import (
	"reflect"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config/tree"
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
	fault := tree.Problemf(Position{File: path}, "", "cannot read the config: %v; check the path in --config or MAITRE_CONFIG", cause)
	return &Error{Problems: []Problem{fault}, Cause: cause}
}

// Parse loads data as if it were the file at path, whose name tells the format and
// whose folder is where relative paths start. The path may be empty. Its error is an *Error.
func Parse(path string, data []byte) (*Config, error) {
	s := tree.NewSource(path)
	root, _ := translated(s, data)
	if root == nil {
		return nil, s.Err()
	}
	c := &Config{Path: s.Path, Hash: Hash(data)}
	d := &decoder{Source: s, dir: s.Folder()}
	d.decodeStruct(reflect.ValueOf(c).Elem(), root, "")
	if err := s.Err(); err != nil {
		return nil, err
	}
	c.Warnings, c.inputs = tree.InFileOrder(s.Warnings), d.inputs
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
	s := tree.NewSource(path)
	root, _ := translated(s, data)
	if err := s.Err(); err != nil {
		return nil, nil, err
	}
	var entries []Entry
	for _, n := range root.Get("servers").Children() {
		keys := n.AppendJSON(nil, (*tree.Node).Scalar)
		entries = append(entries, Entry{Name: n.Key, At: n.KeyAt, Keys: keys, Unusable: n.Unusable})
	}
	return entries, tree.InFileOrder(s.Warnings), nil
}

// translated returns the file's tree in maitre's spelling, or nil after reporting a fault.
// newer says that the fault is a version that only a later release knows.
func translated(s *tree.Source, data []byte) (root *tree.Node, newer bool) {
	root = s.Read(data)
	if root == nil {
		return nil, false
	}
	translate(s, root)
	// A newer file would otherwise drown this in errors about its new keys.
	if version, _ := parseCount(root.Get("version").Scalar()); version > newestVersion {
		s.Faults = nil
		s.Fail(root.Get("version").At, "version", "this file is version %d, and this maitre reads version %d; upgrade maitre", version, newestVersion)
		return nil, true
	}
	return root, false
}

// refuseNewer finds no other fault, since an edit may be meant to repair it.
func refuseNewer(path string, data []byte) error {
	s := tree.NewSource(path)
	if _, newer := translated(s, data); !newer {
		return nil
	}
	return s.Err()
}
