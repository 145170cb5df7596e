package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	caseWriter = `You write test requests for an assistant that has tools. Write them as different people would type them: in their own words, with concrete values, and never naming a tool. Answer with a JSON array of strings and nothing else.`
	// noToolShare is the share of written cases that need no tool.
	noToolShare   = 0.15
	maxNamesShown = 60
)

// Generation has a writer make cases for a menu.
type Generation struct {
	Writer  *llm.Client
	Menu    *Menu
	PerTool int
}

func (g Generation) noToolCases() int {
	return min(max(int(noToolShare*float64(g.PerTool*len(g.Menu.Tools()))), 2), 40)
}

// Placeholders returns as many cases as Run would, for an estimate, and the requests that it takes.
func (g Generation) Placeholders() (all []cases.Case, requests int) {
	for i := range g.PerTool*len(g.Menu.Tools()) + g.noToolCases() {
		all = append(all, cases.Case{Query: fmt.Sprint("request ", i)})
	}
	return all, len(g.Menu.Tools()) + 1
}

// Run writes cases for each tool, and some that need none.
func (g Generation) Run(ctx context.Context, s *Session) (all []cases.Case, err error) {
	tools := g.Menu.Tools()
	written := make([][]string, len(tools)+1)
	err = s.Each(ctx, g.Writer, "writing cases", len(written), func(ctx context.Context, i int) error {
		prompt, want := g.prompt(tools, i)
		accept := func(reply string) error {
			written[i] = queriesIn(reply, tools, want)
			if len(written[i]) == 0 {
				return errors.New("it holds no request that leaves the tools unnamed")
			}
			return nil
		}
		err := s.write(ctx, g.Writer, func(w wording.Writer) error { return w.Write(ctx, caseWriter, prompt, accept) })
		if errors.Is(err, wording.ErrRejected) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for i, queries := range written {
		right := []string{}
		if i < len(tools) {
			right = append(right, tools[i].Get("name").Text())
		}
		for _, query := range queries {
			if !seen[strings.ToLower(query)] {
				all = append(all, cases.Case{Query: query, Tools: right, WrittenBy: g.Writer.Config().Model})
			}
			seen[strings.ToLower(query)] = true
		}
	}
	if all == nil {
		err = fmt.Errorf("the model %q wrote no usable case; name an abler one with --writer", g.Writer.Config().Name)
	}
	return all, err
}

// prompt asks for the cases of tools[i] or, past the last tool, for those that need none.
func (g Generation) prompt(tools []wire.Value, i int) (prompt string, want int) {
	var others []string
	from := max(0, min(i-maxNamesShown/2, len(tools)-maxNamesShown))
	for j, tool := range tools[from:min(from+maxNamesShown, len(tools))] {
		if from+j != i {
			others = append(others, tool.Get("name").Text())
		}
	}
	if i == len(tools) {
		want = g.noToolCases()
		return fmt.Sprintf("The tools are: %s\n\nWrite %d requests that need no tool at all: small talk, general knowledge, or advice on a nearby topic.",
			strings.Join(others, ", "), want), want
	}
	return fmt.Sprintf("The tool: %s\n\nThe other tools: %s\n\nWrite %d requests for which this tool, and none of the others, is the first to call. Each must give all that the tool requires.",
		modelVisible(tools[i]), strings.Join(others, ", "), g.PerTool), g.PerTool
}

// queriesIn takes a JSON list, or the numbered list that small models write instead.
func queriesIn(reply string, tools []wire.Value, want int) []string {
	var queries []string
	for _, item := range wording.FindJSON(reply).Items() {
		queries = append(queries, item.Text()+item.Get("query").Text())
	}
	if queries == nil {
		for line := range strings.Lines(reply) {
			if query, listed := cutListMark(line); listed {
				queries = append(queries, strings.Trim(query, "\"\r\n "))
			}
		}
	}
	queries = slices.DeleteFunc(queries, func(query string) bool {
		return strings.TrimSpace(query) == "" || slices.ContainsFunc(tools, func(tool wire.Value) bool {
			name := tool.Get("name").Text()
			return strings.ContainsAny(name, "_-") && strings.Contains(query, name)
		})
	})
	return queries[:min(len(queries), want)]
}

// cutListMark takes "1.", "2)", "-" or "*" off a line, and no number that the text itself begins with.
func cutListMark(line string) (text string, listed bool) {
	line = strings.TrimLeft(line, " ")
	marks, rest := "-*", strings.TrimLeft(line, "0123456789")
	if rest != line {
		marks = ".)"
	}
	if rest == "" || !strings.Contains(marks, rest[:1]) {
		return "", false
	}
	return strings.TrimLeft(rest[1:], "* "), true
}
