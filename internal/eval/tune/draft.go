package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
)

const (
	shownRequests, shownLength = 6, 160
	// quoteLength is how many words in a row make a description a quotation of a case.
	quoteLength = 5
	// A new text may always have this many characters, and else as many as the one that it replaces.
	rewriteLength = 240
)

const toolWriter = `You edit the names and descriptions of tools, so that an assistant picks the right one. Answer in two lines, as in the example.
The name is in the style of the old one, and starts with the word that users would most likely say.
The description has at most 15 words, opens with a verb, and names kinds of request, never a place, brand or person from one. Invent no ability.`

// A weak writer follows no limit on length, but does copy an example.
var toolWriterExample = []string{
	`Tool: KitchenHelper
Old description: Discover a world of flavour with our comprehensive culinary platform, offering dishes from renowned chefs and more.
Requests that are meant for it:
- What can I cook with leeks?
- Plan vegan dinners for a week in Oslo
- How long do I roast a duck?`,
	"Name: RecipeHelper\nDescription: Find recipes, plan meals and answer cooking questions.",
}

var nameLine = regexp.MustCompile("(?im)^\\W*(?:new )?name\\W*:[ *`\"]*([\\w-]*).*$")

// A draft is the writer's answer about one tool. A part that failed its check is empty.
type draft struct{ name, description string }

// write has the writer draft each tool that has fewer than n drafts.
func (s *search) write(ctx context.Context, failures []*toolFailure, n int) error {
	for _, f := range failures {
		if s.Writer == nil || len(s.drafts[f.tool]) >= n {
			continue
		}
		var d draft
		original := s.original.description(f.tool)
		err := s.askWriter(ctx, toolWriter, s.brief(f), toolWriterExample, func(reply string) error {
			if line := nameLine.FindStringSubmatch(reply); line != nil {
				d.name, reply = line[1], strings.Replace(reply, line[0], "", 1)
			}
			text := wording.WithFacts(strings.TrimSpace(strings.TrimPrefix(wording.FindText(reply), f.tool+":")), original, s.tools())
			if err := cmp.Or(s.check(text, original), s.checkNew(f.tool, text)); err != nil {
				return err
			}
			d.description = text
			return nil
		})
		if err != nil {
			return err
		}
		s.drafts[f.tool] = append(s.drafts[f.tool], d)
	}
	return nil
}

// askWriter asks within the budget. A writer that fails, or writes nothing that passes, costs only its tries.
func (s *search) askWriter(ctx context.Context, system, prompt string, example []string, accept func(reply string) error) error {
	if s.Writer == nil || s.spare() < wording.Tries {
		return nil
	}
	var counted wording.Writer = func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		s.left--
		return s.session.Writer(s.Writer)(ctx, request)
	}
	err := s.session.Each(ctx, s.Writer, "writing", 1, func(ctx context.Context, _ int) error {
		return counted.Write(ctx, system, prompt, accept, example...)
	})
	if _, failed := errors.AsType[*llm.Error](err); failed || errors.Is(err, wording.ErrRejected) {
		return nil
	}
	return err
}

func (s *search) brief(f *toolFailure) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Tool: %s\nOld description: %s", f.tool, s.original.description(f.tool))
	list := func(title string, items []string) {
		if len(items) > 0 {
			text.WriteString("\n" + title)
		}
		for _, item := range items {
			text.WriteString("\n- " + prose.Clip(prose.OneLine(item), shownLength))
		}
	}
	requests := s.requestsFor(f.tool)
	if len(s.drafts[f.tool]) > 0 { // a second try needs to know what went wrong
		var rivals, tried []string
		for _, rival := range first(commonest(f.rivals), 2) {
			rivals = append(rivals, rival+": "+s.best.description(rival))
		}
		for _, d := range s.drafts[f.tool] {
			tried = append(tried, strings.TrimSpace(d.name+" "+d.description))
		}
		list("It must be told apart from:", rivals)
		list("These were tried, and did not help:", tried)
		for _, i := range first(f.missed, shownRequests/2) {
			requests = slices.Insert(slices.DeleteFunc(requests, func(q string) bool { return q == s.sample[i].Query }), 0, s.sample[i].Query)
		}
	}
	list("Requests that are meant for it:", first(requests, shownRequests))
	return text.String()
}

// check says why a writer's text cannot replace the current one.
func (s *search) check(text, current string) error {
	if text == current {
		return errors.New("it is not new")
	}
	for _, c := range s.seen {
		if quoted := sharedRun(c.Query, text); quoted != "" && sharedRun(quoted, current) == "" {
			return fmt.Errorf("it copies %q from a request", quoted)
		}
	}
	return wording.Check(text, max(rewriteLength, len(current)))
}

func (s *search) checkNew(tool, text string) error {
	if slices.ContainsFunc(s.drafts[tool], func(d draft) bool { return d.description == text }) {
		return errors.New("it is not new")
	}
	for _, other := range s.tools() {
		if other != tool && text == s.best.description(other) {
			return fmt.Errorf("it is the description of %s", other)
		}
	}
	return nil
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
