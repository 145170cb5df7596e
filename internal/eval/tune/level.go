package tune

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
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
	byName := map[string]wording.Levelled{}
	wordings := Wordings{}
	for i, tool := range original.Tools() {
		name := tool.Get("name").Text()
		byName[name], wordings[name] = levelled[0][i], levelled[0][i].Texts
	}
	r := &Report{
		Header: eval.Settings{}.Header(eval.KindTune), Writer: eval.LevelledBy(writer),
		TokensBefore: cost(original), Proposals: propose(subject, original.Source, wordings),
	}
	byRule := 0
	for i, p := range r.Proposals {
		r.Proposals[i].By, r.Proposals[i].Dropped = r.Writer, byName[p.Tool].Dropped
		if !byName[p.Tool].ByWriter {
			r.Proposals[i].By = eval.LevelledBy(nil)
			byRule++
		}
	}
	if writer != nil && byRule > 0 {
		r.Note("The writer's text failed its check for %d of the tools, which are levelled by rule.", byRule)
	}
	after, err := subject.Menu(ctx, Edits(r.Proposals))
	if err != nil {
		return nil, err
	}
	r.TokensAfter = cost(after)
	return r, nil
}
