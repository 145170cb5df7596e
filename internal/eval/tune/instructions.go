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
	// A list of more names than this is no easier to scan than the menu.
	mostListedNames = 80
	namesIntro      = "Use one of these tool names, exactly as written: "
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
		{"list of names", "made up a name or picked a wrong tool", []string{eval.MadeUpName, eval.WrongTool}, change{listsNames: true}},
		{"instruction not to call", "made a needless call", []string{eval.NeedlessCall},
			change{text: "Call no tool for small talk, or for what you can answer yourself."}},
	} {
		times, c := 0, remedy.change
		for _, kind := range remedy.kinds {
			times += s.best.result.Outcomes[kind]
		}
		if times < common || c.listsNames && (s.original.menu.Search != nil || s.Subject.SharesInstructions() || len(s.tools()) > mostListedNames) {
			continue
		}
		c.lever, c.reason = LeverInstructions, fmt.Sprintf("The model %s %s.", remedy.did, prose.Counted(times, "time"))
		if err := s.attempt(ctx, remedy.name, c); err != nil {
			return err
		}
	}
	return nil
}

func (all changes) listNames() bool {
	return slices.ContainsFunc(all, func(c change) bool { return c.listsNames })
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
		line, start := c.text, c.text
		if c.listsNames {
			line, start = all.nameList(original), namesIntro
		}
		p.New = append(slices.DeleteFunc(p.New, func(old string) bool { return strings.HasPrefix(old, start) }), line)
		p.Reason = strings.TrimSpace(p.Reason + " " + c.reason)
	}
	path := []string{"instructions"}
	if original.Profile != "" {
		path = []string{"profiles", original.Profile, "instructions"}
	}
	p.Edits = []Edit{{path, wire.String(strings.Join(p.New, "\n"))}}
	return p
}

// nameList gives all the names in one line, where a small model finds those that it overlooks far down a long menu.
func (all changes) nameList(original *menu.Menu) string {
	var names []string
	for _, tool := range menu.ForModels(original.Tools) {
		names = append(names, tool.Name)
	}
	return namesIntro + strings.Join(all.namesOf(inOrder(names, all.of(LeverOrder, "").last().list)), ", ") + "."
}
