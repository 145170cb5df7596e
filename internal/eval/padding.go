package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Padding holds tools whose descriptions a model has made longer, for the bias experiment, and the file that keeps them.
type Padding struct {
	path    string     // may be empty
	mu      sync.Mutex // covers the file and all below
	padded  map[string]wire.Value
	faults  map[string]error // why a tool's line in the file was passed over
	writers []string
}

type paddedLine struct {
	Original  wire.Value `json:"original"`
	Padded    wire.Value `json:"padded"`
	WrittenBy string     `json:"written_by"`
}

// ReadPadding loads the file at path, if there is one.
func ReadPadding(path string) (*Padding, error) {
	p := &Padding{path: path, padded: map[string]wire.Value{}, faults: map[string]error{}, writers: []string{}}
	if path == "" {
		return p, nil
	}
	err := cases.EachLine(path, func(line wire.Value, place string) error {
		original, padded := line.Get("original").Unquoted(), line.Get("padded").Unquoted()
		if !original.IsObject() {
			return errors.New(`write each line as {"original": tool, "padded": tool}`)
		}
		if err := wording.SameButForDescriptions(original, padded); err != nil {
			p.faults[wording.Key(original)] = fmt.Errorf("%s: the padded %s cannot be used: %w", place, original.Get("name").Text(), err)
		} else {
			p.add(paddedLine{original, padded, line.Get("written_by").Text()})
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return p, err
}

func (p *Padding) add(line paddedLine) {
	p.padded[wording.Key(line.Original)] = line.Padded
	if line.WrittenBy != "" && !slices.Contains(p.writers, line.WrittenBy) {
		p.writers = append(p.writers, line.WrittenBy)
	}
}

// unpadded returns the rows' tools that are yet to be padded.
func (p *Padding) unpadded(rows []cases.Row) []wire.Value {
	var unpadded []wire.Value
	for _, tool := range distinctTools(rows) {
		if p.padded[wording.Key(tool)] == nil {
			unpadded = append(unpadded, tool)
		}
	}
	return unpadded
}

func distinctTools(rows []cases.Row) []wire.Value {
	var tools []wire.Value
	seen := map[string]bool{}
	for _, row := range rows {
		for _, tool := range row.Offered {
			if !seen[string(tool)] && !seen[wording.Key(tool)] {
				tools = append(tools, tool)
				seen[wording.Key(tool)] = true
			}
			seen[string(tool)] = true
		}
	}
	return tools
}

// CheckComplete says what keeps the rows from being measured without a writer, or nil.
func (p *Padding) CheckComplete(rows []cases.Row) error {
	unpadded := p.unpadded(rows)
	for _, tool := range unpadded {
		if fault := p.faults[wording.Key(tool)]; fault != nil {
			return fmt.Errorf("%w; mend that line, or name a model to write it again with --writer", fault)
		}
	}
	if unpadded == nil {
		return nil
	}
	return fmt.Errorf("%d of the tools have no padded form, such as %s; name a model to write them with --writer, or a file that has them with --padded",
		len(unpadded), unpadded[0].Get("name").Text())
}

// fill pads the tools that lack it, and saves each tool as it comes.
func (p *Padding) fill(ctx context.Context, s *Session, writer *llm.Client, rows []cases.Row) error {
	unpadded := p.unpadded(rows)
	if writer == nil || unpadded == nil {
		return p.CheckComplete(rows)
	}
	return s.Each(ctx, writer, "padding", len(unpadded), func(ctx context.Context, i int) error {
		var padded wire.Value
		err := s.write(ctx, writer, func(w wording.Writer) (err error) {
			padded, err = w.Pad(ctx, unpadded[i])
			return err
		})
		if errors.Is(err, wording.ErrRejected) {
			return fmt.Errorf("padding %s: %w; use an abler --writer, or add the tool to the --padded file", unpadded[i].Get("name").Text(), err)
		} else if err != nil {
			return err
		}
		line := paddedLine{unpadded[i], padded, writer.Config().Model}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.add(line)
		if p.path == "" {
			return nil
		}
		return cases.Append(p.path, line)
	})
}
