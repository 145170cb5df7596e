package tune

import (
	"fmt"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
)

// A Report is the outcome of tune.
type Report struct {
	eval.Header
	Writer       string     `json:"writer"` // "rule", or the model
	TokensBefore int        `json:"menu_tokens_before"`
	TokensAfter  int        `json:"menu_tokens_after"` // of the best menu found, proposed or not
	Proposals    []Proposal `json:"proposals"`         // none if the original is kept
	// Duplicates propose to hide a tool. They are not measured, and are never applied with the rest.
	Duplicates []Proposal `json:"duplicates,omitempty"`

	// The rest is absent from a run that measures nothing.
	SeenCases int     `json:"seen_cases,omitempty"`
	Rounds    []Round `json:"rounds,omitempty"`
	// Unseen is the best menu on the cases that were held back; its compare is the original.
	Unseen *eval.ToolsReport `json:"unseen,omitempty"`
	Levers []Share           `json:"levers,omitempty"`
	Worse  []Loss            `json:"worse,omitempty"` // the greatest loss first
}

// A Round is one menu that was measured on seen cases.
type Round struct {
	Name       string   `json:"name"`
	Tools      []string `json:"tools"`           // those that it changed
	Cases      int      `json:"cases,omitempty"` // that were asked, which are few for a menu that was losing
	Accuracy   float64  `json:"accuracy"`        // on those
	Won        int      `json:"won"`             // against the best menu before it
	Lost       int      `json:"lost"`
	MenuTokens int      `json:"menu_tokens"`
	Kept       bool     `json:"kept"`
	// Screening says that it only picked the changes for a later round, on their tools' own cases.
	Screening bool `json:"screening,omitempty"`
}

// A Share is what one lever gained.
type Share struct {
	Lever string  `json:"lever"`
	Seen  float64 `json:"seen"` // when its changes were kept
	// Unseen is its gain on top of the levers before it, if that was measured.
	Unseen *eval.Difference `json:"unseen,omitempty"`
}

// A Loss is a tool whose unseen cases fare worse on the best menu than on the original.
type Loss struct {
	Tool   string  `json:"tool"` // empty for the cases that need no call
	Cases  int     `json:"cases"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Summary implements eval.Report.
func (r *Report) Summary() string {
	switch {
	case len(r.Proposals) == 0:
		return "the original is kept"
	case r.Unseen != nil:
		return fmt.Sprintf("%s, for %s points on unseen cases", prose.Counted(len(r.Proposals), "change"), eval.Points(r.Unseen.Compare.Difference.Mean))
	case r.Proposals[0].Lever == LeverOrder:
		return prose.Counted(len(r.Proposals[0].New), "tool") + " ordered by use"
	}
	return fmt.Sprintf("%s levelled, from %d tokens to %d", prose.Counted(len(r.Proposals), "tool"), r.TokensBefore, r.TokensAfter)
}

// cost is that of all the tools, listed or not: in search mode a search brings them into the context.
func cost(m *eval.Menu) int {
	return (&eval.Menu{Listed: m.Tools(), Instructions: m.Instructions}).Tokens()
}

func (r Round) String() string {
	if r.Won+r.Lost == 0 && r.Kept {
		return fmt.Sprintf("%s: %s right on %s", r.Name, eval.Percent(r.Accuracy), prose.Counted(r.Cases, "case"))
	}
	text := fmt.Sprintf("%s: won %d and lost %d of %s", r.Name, r.Won, r.Lost, prose.Counted(r.Cases, "case"))
	if r.Kept {
		text += "; kept, at " + eval.Percent(r.Accuracy)
	}
	return text
}
