package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// ErrMovedOn says that a file is no longer what a Change was made from.
var ErrMovedOn = errors.New("the file has changed since it was read; look at it again and repeat the edit")

// A Change is a file's content before and after some edits.
type Change struct {
	Path          string
	Before, After []byte // a nil Before also stands for a file that does not exist
}

// Hash names a file's content.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Plan works out what edits would make of the file at path, and writes nothing.
func Plan(path string, edits []Edit) (*Change, error) {
	before, err := ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	after, err := Splice(path, before, edits)
	if err != nil {
		return nil, err
	}
	return &Change{Path: path, Before: before, After: after}, nil
}

// Diff returns a unified diff, empty if nothing changes, that `patch -p1` or `git apply`
// takes in the file's folder. A UTF-16 file is shown as UTF-8, so its diff is only for reading.
func (c *Change) Diff() string {
	readable := func(data []byte) []byte {
		if order := utf16Order(data); order != nil {
			return fromUTF16(data, order)
		}
		return data
	}
	name := filepath.Base(c.Path)
	if strings.Contains(name, " ") {
		name += "\t" // shows patch where the name ends
	}
	_, patch, _ := strings.Cut(string(diff.Diff("a/"+name, readable(c.Before), "b/"+name, readable(c.After))), "\n")
	return patch
}

// Write replaces the file in one step, keeping its mode, its owner and any link to it.
// Other maitres wait their turn. If the file is no longer Before, the error wraps ErrMovedOn.
func (c *Change) Write() error {
	if err := c.write(); err != nil {
		return fmt.Errorf("cannot write %s: %w", c.Path, err)
	}
	return nil
}

func (c *Change) write() error {
	path, err := linkTarget(c.Path)
	if err != nil {
		return err
	}
	unlock, err := lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() {
			return errNotRegular
		}
	}
	if err := c.checkBefore(path); err != nil || bytes.Equal(c.Before, c.After) {
		return err
	}
	if mode&0o200 == 0 {
		return errors.New("it is read-only; make it writable, or make the edit by hand")
	}
	// An editor takes no lock, so look once more after the slow part.
	return replaceFile(path, c.After, mode, func() error { return c.checkBefore(path) })
}

func (c *Change) checkBefore(path string) error {
	now, err := ReadFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !missing:
		return err
	case missing && c.Before != nil, !bytes.Equal(now, c.Before):
		return ErrMovedOn
	}
	return nil
}
