package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// An index of more tools than this is no easier to scan than the menu.
	mostIndexed = 80
	indexIntro  = "Pick the most specific tool for the subject of the request."
)

// instruct tries a sentence for each kind of failure that is common.
func (s *search) instruct(ctx context.Context) error {
	const common = 3
	for _, remedy := range []struct {
		name, did string
		kinds     []string
		change    change
	}{
		{"instruction to call", "made no call", []string{eval.NoCall},
			change{text: "When a tool can serve the request, call it at once. Do not answer from memory, and do not ask first."}},
		{"index", "made up a name or picked a wrong tool", []string{eval.MadeUpName, eval.WrongTool}, change{index: s.subjects()}},
		{"instruction not to call", "made a needless call", []string{eval.NeedlessCall},
			change{text: "Call no tool for small talk, or for what you can answer yourself."}},
	} {
		times, c := 0, remedy.change
		for _, kind := range remedy.kinds {
			times += s.best.result.Outcomes[kind]
		}
		if times < common || c.index != nil && (s.original.menu.Search != nil || s.Subject.SharesInstructions() || len(s.tools()) > mostIndexed) {
			continue
		}
		c.lever, c.reason = LeverInstructions, fmt.Sprintf("The model %s %s.", remedy.did, prose.Counted(times, "time"))
		if err := s.attempt(ctx, remedy.name, c); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) subjects() map[string]string {
	subjects := map[string]string{}
	for _, tool := range s.tools() {
		subjects[tool] = s.subjectOf(tool, subjectWords)
	}
	return subjects
}

func (all changes) hasIndex() bool {
	return slices.ContainsFunc(all, func(c change) bool { return c.index != nil })
}

// instructionsProposal adds lines to the user's instructions, in the place of any that an earlier run added.
func (all changes) instructionsProposal(own changes, current string, original *menu.Menu) Proposal {
	p := own.proposal()
	p.Reason = ""
	if current != "" {
		p.Old = strings.Split(current, "\n")
	}
	p.New = slices.Clone(p.Old)
	for _, c := range own {
		switch {
		case c.index != nil:
			p.New = append(withoutIndex(p.New), all.indexLines(c.index, original)...)
		case !slices.Contains(p.New, c.text):
			p.New = append(p.New, c.text)
		}
		p.Reason = strings.TrimSpace(p.Reason + " " + c.reason)
	}
	path := []string{"instructions"}
	if original.Profile != "" {
		path = []string{"profiles", original.Profile, "instructions"}
	}
	p.Edits = []Edit{{path, wire.String(strings.Join(p.New, "\n"))}}
	return p
}

// indexLines gives each tool a short line, where a small model finds those that it overlooks far down a long menu.
func (all changes) indexLines(subjects map[string]string, original *menu.Menu) []string {
	lines := []string{indexIntro}
	for _, tool := range inOrder(toolNames(original), all.of(LeverOrder, "").last().list) {
		lines = append(lines, "- "+strings.TrimPrefix(subjects[tool]+" -> ", " -> ")+all.nameOf(tool))
	}
	return lines
}

func withoutIndex(lines []string) []string {
	start := slices.Index(lines, indexIntro)
	if start < 0 {
		return lines
	}
	end := start + 1
	for end < len(lines) && strings.HasPrefix(lines[end], "- ") {
		end++
	}
	return slices.Delete(lines, start, end)
}
