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

// A Padding holds the padded form of tools, and the file that keeps them.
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
			p.faults[wording.Canonical(original)] = fmt.Errorf("%s: the padded %s cannot be used: %w", place, original.Get("name").Text(), err)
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
	p.padded[wording.Canonical(line.Original)] = line.Padded
	if line.WrittenBy != "" && !slices.Contains(p.writers, line.WrittenBy) {
		p.writers = append(p.writers, line.WrittenBy)
	}
}

// lacking returns the rows' tools that are yet to be padded.
func (p *Padding) lacking(rows []cases.Row) []wire.Value {
	var lacking []wire.Value
	for _, tool := range distinctTools(rows) {
		if p.padded[wording.Canonical(tool)] == nil {
			lacking = append(lacking, tool)
		}
	}
	return lacking
}

func distinctTools(rows []cases.Row) []wire.Value {
	var tools []wire.Value
	seen := map[string]bool{}
	for _, row := range rows {
		for _, tool := range row.Offered {
			if !seen[string(tool)] && !seen[wording.Canonical(tool)] {
				tools = append(tools, tool)
				seen[wording.Canonical(tool)] = true
			}
			seen[string(tool)] = true
		}
	}
	return tools
}

// Explain says what keeps the rows from being measured without a writer, or nil.
func (p *Padding) Explain(rows []cases.Row) error {
	lacking := p.lacking(rows)
	for _, tool := range lacking {
		if fault := p.faults[wording.Canonical(tool)]; fault != nil {
			return fmt.Errorf("%w; mend that line, or name a model to write it again with --writer", fault)
		}
	}
	if lacking == nil {
		return nil
	}
	return fmt.Errorf("%d of the tools have no padded form, such as %s; name a model to write them with --writer, or a file that has them with --padded",
		len(lacking), lacking[0].Get("name").Text())
}

// fill pads what is lacking, and saves each tool as it comes.
func (p *Padding) fill(ctx context.Context, s *Session, writer *llm.Client, rows []cases.Row) error {
	lacking := p.lacking(rows)
	if writer == nil || lacking == nil {
		return p.Explain(rows)
	}
	return s.Each(ctx, writer, "padding", len(lacking), func(ctx context.Context, i int) error {
		var padded wire.Value
		err := s.write(ctx, writer, func(w wording.Writer) (err error) {
			padded, err = w.Pad(ctx, lacking[i])
			return err
		})
		if errors.Is(err, wording.ErrRejected) {
			return fmt.Errorf("padding %s: %w; use an abler --writer, or add the tool to the --padded file", lacking[i].Get("name").Text(), err)
		} else if err != nil {
			return err
		}
		line := paddedLine{lacking[i], padded, writer.Config().Model}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.add(line); p.path == "" {
			return nil
		}
		return cases.Append(p.path, line)
	})
}
