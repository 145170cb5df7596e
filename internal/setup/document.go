package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A member is one server in a client's file.
type member struct {
	name  string
	value wire.Value
	text  string // as the file spells it, name included
}

// A document is a client's file, edited so that all else in it stays as written.
type document interface {
	root() wire.Value
	members() []member
	remove(name string)
	add(m member) error
	// format writes a new entry in the file's own style.
	format(name string, value wire.Value) (member, error)
	bytes() ([]byte, error)
}

// parseDocument's errors quote nothing from the file, which may hold secrets.
func parseDocument(path string, data []byte, block string) (doc document, err error) {
	if filepath.Ext(path) == ".toml" {
		doc, err = parseTOML(data, block)
	} else {
		doc, err = parseJSONC(data, block)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; mend the file, then try again", path, err)
	}
	return doc, nil
}

func findMember(doc document, name string) (member, bool) {
	members := doc.members()
	i := slices.IndexFunc(members, func(m member) bool { return m.name == name })
	if i < 0 {
		return member{}, false
	}
	return members[i], true
}

// readIfThere returns nil for a file that does not exist.
func readIfThere(path string) ([]byte, error) {
	data, err := fsutil.ReadNamedFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func lineEnd(data []byte) string {
	if bytes.Contains(data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
