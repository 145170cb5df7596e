package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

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

// Diff returns a unified diff, empty if nothing changes, that `patch -p1` or `git apply`
// takes in the file's folder. A UTF-16 file is shown as UTF-8, so its diff is only for reading.
func (c *Change) Diff() string {
	before, after := c.Before, c.After
	if !utf8.Valid(after) { // a UTF-8 file keeps its byte order mark, or the patch would not apply
		before, after = fsutil.Decode(before), fsutil.Decode(after)
	}
	name := filepath.Base(c.Path)
	if strings.Contains(name, " ") {
		name += "\t" // shows patch where the name ends
	}
	_, patch, _ := strings.Cut(string(diff.Diff("a/"+name, before, "b/"+name, after)), "\n")
	return patch
}

// Write replaces the file in one step, keeping its mode, its owner and any link to it.
// Other maitres wait their turn. If the file is no longer Before, the error wraps fsutil.ErrChanged.
func (c *Change) Write() error {
	if err := fsutil.CompareAndSwap(c.Path, c.Before, c.After); err != nil {
		return fmt.Errorf("cannot write %s: %w", c.Path, err)
	}
	return nil
}
