// Package cases reads and writes the examples that a menu is measured on: a
// user's own files, and the public data sets When2Call and BFCL.
package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// A Case is a request, and what a model should do about it.
type Case struct {
	Query     string       `json:"query"`
	Tools     []string     `json:"tools"`                // each right name; none means that no call is right
	Arguments wire.Value   `json:"arguments,omitempty"`  // values that the call must have
	Messages  []wire.Value `json:"messages,omitempty"`   // the turns before the query
	WrittenBy string       `json:"written_by,omitempty"` // the model that wrote it, if one did

	Place string `json:"-"` // FILE:LINE, if it came from a file
}

const example = `{"query": "…", "tools": ["name"]}`

// Read loads a file of cases, one JSON object to a line.
func Read(path string) ([]Case, error) {
	var all []Case
	err := EachLine(path, func(line wire.Value, place string) error {
		c, err := Parse(line)
		c.Place = place
		all = append(all, c)
		return err
	})
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s has no cases; write one to a line, as %s", path, example)
	}
	return all, err
}

// Parse reads one case. Members that it does not know are passed over.
func Parse(line wire.Value) (Case, error) {
	c := Case{Query: line.Get("query").Text(), Tools: []string{}, WrittenBy: line.Get("written_by").Text()}
	tools, arguments, messages := line.Get("tools"), line.Get("arguments"), line.Get("messages")
	if tools.IsString() {
		tools = wire.Array(tools)
	}
	switch {
	case strings.TrimSpace(c.Query) == "":
		return c, errors.New(`a case needs a "query" with some text, as in ` + example)
	case !tools.IsArray():
		return c, errors.New(`a case needs "tools", a list of the right names; write [] if no call is right`)
	case arguments.IsSet() && !arguments.IsObject():
		return c, errors.New(`"arguments" must be an object, as in {"path": "notes.md"}`)
	case messages.IsSet() && !messages.IsArray():
		return c, errors.New(`"messages" must be a list, as in [{"role": "user", "content": "…"}]`)
	}
	for _, name := range tools.Items() {
		if name.Text() == "" {
			return c, errors.New(`"tools" must hold names, as in ["notes-read_file"]`)
		}
		c.Tools = append(c.Tools, name.Text())
	}
	if arguments.IsSet() {
		c.Arguments = arguments
	}
	c.Messages = messages.Items()
	_, _, err := c.Conversation()
	return c, err
}

// EachLine hands use each object of a JSON Lines file, or of a file that is
// one JSON array. It puts the place before an error that use returns.
func EachLine(path string, use func(line wire.Value, place string) error) error {
	text, err := config.ReadText(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, pathless(err))
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	whole, _ := wire.Validate([]byte(strings.TrimSpace(text)))
	lines, form := strings.Split(text, "\n"), "%s:%d"
	if whole.IsArray() {
		lines, form = nil, "%s: item %d"
		for _, item := range whole.Items() {
			lines = append(lines, string(item))
		}
	}
	for i, line := range lines {
		if line = strings.Trim(line, " \t\ufeff"); line == "" {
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

func pathless(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Append adds lines to a JSON Lines file, which it makes if need be.
func Append[T any](path string, items ...T) error {
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := strings.TrimLeft(string(raw), "\ufeff \t\r\n")
	if text != "" && text[0] != '{' {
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
