package eval

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Level levels each menu by rule. A writer, if there is one, then does the
// tools' descriptions, but not the parameters', and the rule's stands wherever the writer's fails its check.
func (s *Session) Level(ctx context.Context, writer *llm.Client, menus ...[]wire.Value) ([][]wording.Levelled, error) {
	levelled := make([][]wording.Levelled, len(menus))
	var places [][2]int
	for i, definitions := range menus {
		levelled[i] = wording.Level(definitions)
		for j := range definitions {
			places = append(places, [2]int{i, j})
		}
	}
	if writer == nil {
		return levelled, nil
	}
	return levelled, s.Each(ctx, writer, "levelling", len(places), func(ctx context.Context, n int) error {
		i, j := places[n][0], places[n][1]
		text, ok, err := s.Writer(writer).Level(ctx, menus[i][j])
		if ok {
			levelled[i][j].Description, levelled[i][j].Dropped, levelled[i][j].ByWriter = text, nil, true
		}
		return err
	})
}

// LevelledBy names who levels, for a report.
func LevelledBy(writer *llm.Client) string {
	if writer == nil {
		return "rule"
	}
	return writer.Config().Model
}
