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
	"time"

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
	before, err := readFile(path)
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
	now, err := readFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !missing:
		return err
	case missing && c.Before != nil, !bytes.Equal(now, c.Before):
		return ErrMovedOn
	}
	return nil
}

var errNotRegular = errors.New("it is not a regular file; name one that is")

// WriteFile puts data at path in one step, so that no reader sees a part of it. The
// file gets mode, even if it existed; its owner and any link to it stay. Its folder must exist.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	target, err := linkTarget(path)
	if err == nil {
		err = replaceFile(target, data, mode, func() error { return nil })
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// linkTarget follows symbolic links, also to a file that does not exist yet.
func linkTarget(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = next; !filepath.IsAbs(next) {
			path = folder + string(filepath.Separator) + next
		}
	}
	return "", errors.New("its links go round in a circle; point one at a file")
}

func replaceFile(path string, data []byte, mode fs.FileMode, lastCheck func() error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return errNotRegular
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".maitre-*.tmp")
	if err != nil {
		return fmt.Errorf("%w; its folder must be writable", err)
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, keepOwner(temp, old), temp.Chmod(mode.Perm()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := lastCheck(); err != nil {
		return err
	}
	return rename(temp.Name(), path)
}

// lock keeps other maitres from writing path until unlock is called, or this process ends.
func lock(path string) (unlock func(), err error) {
	const patience = 10 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(5 * time.Millisecond) {
		if unlock, err := tryLock(path); unlock != nil || err != nil {
			return unlock, err
		}
	}
	return nil, errors.New("another program keeps it locked; try again when that is done")
}
