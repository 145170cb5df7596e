package tune

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
)

const paramWriter = `You mend the description of one parameter of a tool, so that an assistant fills it in correctly. Answer with the new description and nothing else.
Write one short sentence that says what the value is, and in what form. Keep its limits. Do not copy a request.`

// describeParams has the writer describe the parameter that each tool most often gets wrong.
func (s *search) describeParams(ctx context.Context) error {
	var options changes
	for _, f := range first(s.failures(1, func(f *toolFailure) int { return len(f.wrongArguments) }), toolsPerStep) {
		param, mistakes := s.mistakes(f)
		if param == "" {
			continue
		}
		definition := s.best.menu.Source.Tool(s.best.changes.nameOf(f.tool)).Definition
		current := wording.Of(definition).Params[param]
		prompt := fmt.Sprintf("Tool: %s\nParameter: %s\nOld description: %s\nMistakes:\n- %s", f.tool, param, current, strings.Join(first(mistakes, shownRequests), "\n- "))
		text := ""
		err := s.askWriter(ctx, paramWriter, prompt, nil, func(reply string) error {
			found := wording.FindText(reply)
			if err := s.check(found, current); err != nil {
				return err
			}
			text = found
			return nil
		})
		if err != nil {
			return err
		}
		if text != "" {
			params := map[string]string{}
			maps.Copy(params, s.best.changes.of(LeverParams, f.tool).last().params)
			params[param] = text
			reason := fmt.Sprintf("The model got %s wrong %s.", param, prose.Counted(len(mistakes), "time"))
			options = append(options, change{lever: LeverParams, tool: f.tool, params: params, reason: reason, by: s.report.Writer})
		}
	}
	return s.choose(ctx, "parameters", options, 1)
}

// mistakes returns the parameter that was wrong most often, and a line on each time.
func (s *search) mistakes(f *toolFailure) (param string, lines []string) {
	properties := s.original.menu.Source.Tool(f.tool).Definition.Get("inputSchema", "properties")
	byParam, counts := map[string][]string{}, map[string]int{}
	for _, i := range f.wrongArguments {
		trial, _ := s.best.miss(i)
		for want := range s.sample[i].Arguments.Members() {
			name, got := want.Key.Text(), "nothing"
			if value := trial.Arguments.Get(name); value.IsSet() {
				got = string(value)
			}
			if properties.Get(name).IsSet() && wording.Key(trial.Arguments.Get(name)) != wording.Key(want.Value) {
				byParam[name] = append(byParam[name], fmt.Sprintf("%q got %s, and needed %s", s.sample[i].Query, got, want.Value))
				counts[name]++
			}
		}
	}
	if params := commonest(counts); len(params) > 0 {
		param = params[0]
	}
	return param, byParam[param]
}
