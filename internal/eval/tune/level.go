package tune

import (
	"context"
	"slices"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/llm"
)

// Level proposes descriptions of one form and a like length. writer may be nil.
func Level(ctx context.Context, s *eval.Session, subject Subject, writer *llm.Client) (*Report, error) {
	original, err := subject.Menu(ctx, nil)
	if err != nil {
		return nil, err
	}
	levelled, err := s.Level(ctx, writer, original.Tools())
	if err != nil {
		return nil, err
	}
	r := &Report{Header: eval.Settings{}.Header(eval.KindTune), Writer: eval.LevelledBy(writer), TokensBefore: cost(original), Proposals: []Proposal{}}
	failed := 0
	for i, definition := range original.Tools() {
		tool, texts := original.Source.Tool(definition.Get("name").Text()), levelled[0][i]
		p := reword(Proposal{Tool: tool.Name, By: r.Writer, Dropped: texts.Dropped}, tool, slices.Clip(subject.Place(tool)), texts.Texts)
		if p.Edits == nil {
			continue
		}
		if !texts.ByWriter {
			p.By = byRule
			failed++
		}
		r.Proposals = append(r.Proposals, p)
	}
	if writer != nil && failed > 0 {
		r.Note("The writer's text failed its check for %d of the tools, which are levelled by rule.", failed)
	}
	after, err := subject.Menu(ctx, Edits(r.Proposals))
	if err != nil {
		return nil, err
	}
	r.TokensAfter = cost(after)
	return r, nil
}
