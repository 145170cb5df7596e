package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// CheckWritable says why the file at path cannot be replaced, as far as that shows without trying.
func CheckWritable(path string) error {
	target, err := linkTarget(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(target); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	probe, err := os.CreateTemp(filepath.Dir(target), ".maitre-*.tmp")
	if err != nil {
		return fmt.Errorf("the folder of %s is not writable: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Snippet spells edits as YAML, for a person to merge into a file that maitre cannot edit.
func Snippet(edits []Edit) string {
	var text strings.Builder
	whole := wire.Value("{}")
	for _, edit := range edits {
		if edit.Value == nil {
			fmt.Fprintf(&text, "# remove %s\n", dotted(edit.Path))
		} else {
			whole = whole.WithPath(edit.Path, edit.Value)
		}
	}
	s := &source{report: &report{}, format: jsonFormat, text: whole}
	l := &layout{step: "  "}
	for _, item := range s.readJSON().children() {
		text.WriteString(strings.TrimRight(l.blockEntry(item, ""), "\n") + "\n")
	}
	return text.String()
}
