package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// EachLine hands use each object of a JSON Lines file, or of a file that is
// one JSON array. It puts the place before an error that use returns.
func EachLine(path string, use func(line wire.Value, place string) error) error {
	text, err := fsutil.ReadText(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	whole, _ := wire.Validate([]byte(strings.TrimSpace(text)))
	lines, form := strings.Split(text, "\n"), "%s:%d"
	if whole.IsArray() {
		lines, form = nil, "%s: item %d"
		for _, item := range whole.Items() {
			lines = append(lines, string(item))
		}
	}
	for i, line := range lines {
		line = strings.Trim(line, " \t")
		if line == "" {
			continue
		}
		place := fmt.Sprintf(form, path, i+1)
		value, err := wire.Validate([]byte(line))
		if err != nil {
			err = fmt.Errorf("%w; write one JSON object to a line", err)
		} else if !value.IsObject() {
			err = errors.New("this is not an object; write one JSON object to a line")
		} else {
			err = use(value, place)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
	return nil
}

// Append adds lines to a JSON Lines file, which it makes if need be.
func Append[T any](path string, items ...T) error {
	raw, err := fsutil.ReadNamedFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := strings.TrimLeft(string(fsutil.Decode(raw)), " \t\r\n")
	if text != "" && text[0] != '{' || !utf8.Valid(raw) || slices.Contains(raw, 0) {
		return fmt.Errorf("%s is not JSON Lines in UTF-8, so nothing was added; name another file", path)
	}
	var added strings.Builder
	if text != "" && !strings.HasSuffix(text, "\n") {
		added.WriteByte('\n')
	}
	encoder := json.NewEncoder(&added)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(added.String())
	return errors.Join(err, file.Close())
}
