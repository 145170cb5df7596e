package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/menu/lint"
)

func (f *lintFlags) text(findings []lint.Finding, tools int) string {
	var text strings.Builder
	for _, group := range groupFindings(findings) {
		f.writeGroup(&text, group)
	}
	fmt.Fprintf(&text, "%s in %s", prose.Counted(len(findings), "finding"), prose.Counted(tools, "tool"))
	if fixable := len(slices.DeleteFunc(slices.Clone(findings), func(x lint.Finding) bool { return x.Fix == nil })); fixable > 0 {
		fmt.Fprintf(&text, "; --fix mends %d, marked *", fixable)
	}
	return text.String() + ".\n"
}

// groupFindings puts together those that need the same explanation, the gravest first.
func groupFindings(findings []lint.Finding) [][]lint.Finding {
	var groups [][]lint.Finding
	for _, severity := range []lint.Severity{lint.Error, lint.Warning, lint.Info} {
		index := map[string]int{}
		for _, x := range findings {
			if x.Severity != severity {
				continue
			}
			key := x.Rule + x.Advice
			if _, known := index[key]; !known {
				index[key], groups = len(groups), append(groups, nil)
			}
			groups[index[key]] = append(groups[index[key]], x)
		}
	}
	return groups
}

func (f *lintFlags) writeGroup(text *strings.Builder, group []lint.Finding) {
	const perServer = 5
	first := group[0]
	fmt.Fprintf(text, "%s: %s (%d)\n", first.Severity, first.Rule, len(group))
	listed, left := map[string]int{}, 0
	for _, x := range group {
		listed[x.Server]++
		if listed[x.Server] > perServer && !f.all && x.Severity != lint.Error {
			left++
			continue
		}
		mark := " "
		if x.Fix != nil {
			mark = "*"
		}
		fmt.Fprintf(text, "  %s %s: %s\n", mark, cmp.Or(x.Tool, "menu"), prose.Escape(x.Message))
	}
	if left > 0 {
		fmt.Fprintf(text, "    and %d more; --all lists them\n", left)
	}
	fmt.Fprintf(text, "  Why:   %s\n  Mend:  %s\n", first.Why, first.Advice)
	if first.Key != "" {
		fmt.Fprintf(text, "  Where: %s", prose.Escape(first.Key))
		if len(group) > 1 {
			text.WriteString(", and so on")
		}
		text.WriteString("\n")
	}
	text.WriteString("\n")
}
