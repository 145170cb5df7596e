package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
)

const (
	shownFailures, shownNeighbours = 4, 3
	// quoteLength is how many words in a row make a description a quotation of a case.
	quoteLength = 5
	// A rewrite may always have this many characters, and else as many as the text that it replaces.
	rewriteLength = 240
)

const rewriter = `You mend the descriptions of tools, so that an assistant picks the right one. Answer with the new description and nothing else.
Write one or two short sentences. Open with a verb, say what the tool does in the words that users would use, and what sets it apart from the tools that it is confused with.
Keep its limits, and invent no ability. Do not copy a request, praise the tool, or tell the assistant to prefer it.`

// A toolFailure is one tool's part in the failures.
type toolFailure struct {
	tool       string
	missed     []string       // requests that were meant for it, and went elsewhere
	taken      []string       // requests that it took from others
	neighbours map[string]int // the other side of those
}

func (t *toolFailure) weight() int { return len(t.missed) + len(t.taken) }

// toolFailures returns the tools that have a part in a failure, the largest part first.
func toolFailures(result eval.Result, m *eval.Menu) []*toolFailure {
	byTool := map[string]*toolFailure{}
	of := func(tool, neighbour string) *toolFailure {
		if m.Source.Tool(tool) == nil { // no call, or a name that the model made up
			return new(toolFailure)
		}
		if byTool[tool] == nil {
			byTool[tool] = &toolFailure{tool: tool, neighbours: map[string]int{}}
		}
		if neighbour != tool && m.Source.Tool(neighbour) != nil {
			byTool[tool].neighbours[neighbour]++
		}
		return byTool[tool]
	}
	for _, miss := range result.Misses {
		i := slices.IndexFunc(miss.Trials, func(t eval.Trial) bool { return t.Outcome != eval.Right && t.Outcome != eval.Failed })
		if i < 0 {
			continue
		}
		trial, right := miss.Trials[i], miss.Case.Expected()
		loser := of(right, trial.Picked)
		if trial.Outcome == eval.WrongArguments {
			loser.missed = append(loser.missed, fmt.Sprintf("%q got the arguments %s, not %s", miss.Case.Query, trial.Arguments, miss.Case.Arguments))
			continue
		}
		loser.missed = append(loser.missed, fmt.Sprintf("%q went to %s", miss.Case.Query, cmp.Or(trial.Picked, "no tool")))
		taker := of(trial.Picked, right)
		taker.taken = append(taker.taken, fmt.Sprintf("%q needed %s", miss.Case.Query, cmp.Or(right, "no tool")))
	}
	return slices.SortedFunc(maps.Values(byTool), func(a, b *toolFailure) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.tool, b.tool))
	})
}

func (t *toolFailure) prompt(m *eval.Menu, rejected []string) string {
	var text strings.Builder
	list := func(title string, items []string, limit int) {
		if len(items) > 0 {
			fmt.Fprintf(&text, "%s\n- %s\n\n", title, strings.Join(items[:min(limit, len(items))], "\n- "))
		}
	}
	var neighbours []string
	for _, name := range slices.SortedFunc(maps.Keys(t.neighbours), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.neighbours[b], t.neighbours[a]), cmp.Compare(a, b))
	}) {
		neighbours = append(neighbours, name+": "+descriptionOf(m, name))
	}
	list("The tools that it is confused with:", neighbours, shownNeighbours)
	list("Requests for this tool that failed:", t.missed, shownFailures)
	list("Requests that this tool wrongly took:", t.taken, shownFailures)
	list("Descriptions that were tried, and did not help:", rejected, len(rejected))
	fmt.Fprintf(&text, "Tool: %s\nDescription: %s\n\nWrite a new description for %[1]s.", t.tool, descriptionOf(m, t.tool))
	return text.String()
}

func descriptionOf(m *eval.Menu, tool string) string {
	return m.Source.Tool(tool).Definition.Get("description").Text()
}

// rewrite returns a new description, or "" if the writer has none that passes.
func rewrite(ctx context.Context, writer wording.Writer, t *toolFailure, m *eval.Menu, rejected []string, seen []cases.Case) (text string, err error) {
	current := descriptionOf(m, t.tool)
	err = writer.Write(ctx, rewriter, t.prompt(m, rejected), func(reply string) error {
		text = strings.TrimSpace(strings.TrimPrefix(wording.FindText(reply), t.tool+":"))
		if text == current || slices.Contains(rejected, text) {
			return errors.New("it is not new")
		}
		for _, c := range seen {
			if quoted := sharedRun(c.Query, text); quoted != "" && sharedRun(quoted, current) == "" {
				return fmt.Errorf("it copies %q from a request", quoted)
			}
		}
		for name := range t.neighbours {
			if text == descriptionOf(m, name) {
				return fmt.Errorf("it is the description of %s", name)
			}
		}
		return wording.Check(text, max(rewriteLength, len(current)))
	})
	if errors.Is(err, wording.ErrRejected) {
		return "", nil
	}
	return text, err
}

// sharedRun returns quoteLength words of query that text has too, or all of a query that is shorter.
func sharedRun(query, text string) string {
	words, within := wordsOf(query), " "+strings.Join(wordsOf(text), " ")+" "
	n := min(quoteLength, len(words))
	for i := 0; n >= 3 && i+n <= len(words); i++ {
		if run := strings.Join(words[i:i+n], " "); strings.Contains(within, " "+run+" ") {
			return run
		}
	}
	return ""
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
