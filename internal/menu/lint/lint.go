// Package lint says what is wrong with a menu, why it matters and what to write.
//
// It judges tools as a model sees them, so a repair in the config clears a
// finding. Its rules read words and shapes: they are advice, not a defence.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Severity says how much a finding matters.
type Severity string

// The severities, least first.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// AtLeast reports whether s matters as much as floor.
func (s Severity) AtLeast(floor Severity) bool {
	order := []Severity{Info, Warning, Error}
	return slices.Index(order, s) >= slices.Index(order, floor)
}

// A Finding is what one rule has to say about one tool, or about the whole menu.
type Finding struct {
	Rule     string
	Severity Severity
	Tool     string // the offered name; empty for the whole menu
	Server   string
	Message  string // what is wrong; it may quote a server's text
	Why      string
	Advice   string          // what to write
	Key      string          // the tool's dotted place in the config, whether or not it is there yet
	At       config.Position // the nearest place that the config has
	Fix      []config.Edit   // nil unless the repair is safe to make unasked
}

// A Rule is one check of a tool or of the menu. Its Name is what lint_ignore takes.
type Rule struct {
	Name, Summary, Why string

	// Each gives a Severity, Message, Advice and perhaps a Fix, or nil.
	ofTool func(*review, *tool) *Finding
	ofMenu func(*review) *Finding
}

// Rules lists every rule, in the order of a report.
func Rules() []Rule {
	return []Rule{
		{"hidden-instruction", "Orders unrelated to the tool, or invisible characters",
			"A model follows what a definition says, and the user seldom sees it.", hiddenInstruction, hiddenInInstructions},
		{"super-tool", "An action-like parameter mixes reads and writes",
			"Consent is given per tool, so allowing its reads allows its writes.", superTool, nil},
		{"read-only-hint", "A reading tool lacks readOnlyHint, or a writing one claims it",
			"Clients go by readOnlyHint to decide when to ask the user.", readOnlyHint, nil},
		{"identity-parameter", "The model must supply a user or tenant id",
			"A model can invent an id, or be talked into using someone else's.", identityParameter, nil},
		{"unfilled-parameter", "hide_params hid a parameter that nothing fills",
			"The model cannot set a hidden parameter, so it is missing from calls unless your application sends it.", unfilledParameter, nil},
		{"self-promotion", "A description tells the model to prefer its tool",
			"One assertive sentence draws calls away from tools that fit better.", selfPromotion, nil},
		{"look-alike", "Two tools that a model will confuse",
			"Between tools that read alike, a model chooses by their order in the list.", lookAlike, nil},
		{"uneven-detail", "A description is far wordier than the rest of the menu",
			"Models lean to the tool with the most detail, and every request pays for the text.", unevenDetail, nil},
		{"missing-description", "A tool or a parameter has no description",
			"The model has to guess from the name alone.", missingDescription, nil},
		{"unstructured-output", "A widget's tool declares no structured result",
			"A widget draws from structuredContent; without a schema nothing says what it will get.", unstructuredOutput, nil},
		{"widget-shape", "Tools that share a widget return different structures",
			"A widget written for one structure is blank or wrong when it gets another.", widgetShape, nil},
		{"client-limit", "A name, description, schema or tool count that a known client refuses",
			"A client may cut what is over its limit, or refuse every tool because of one.", clientLimit, menuLimit},
		{"needless-search", "Search mode hides a menu that is cheap to list",
			"Each search is one more turn, and a model may not think of a tool that it cannot see.", nil, needlessSearch},
	}
}

// Check returns the findings that cfg does not silence, by rule and then in the menu's order.
func Check(m *menu.Menu, cfg *config.Config) []Finding {
	r := newReview(m, cfg)
	var findings []Finding
	for _, rule := range Rules() {
		if slices.Contains(cfg.LintIgnore, rule.Name) {
			continue
		}
		if rule.ofMenu != nil {
			if f := rule.ofMenu(r); f != nil {
				f.Rule, f.Why, f.At = rule.Name, rule.Why, config.Position{File: cfg.Path}
				findings = append(findings, *f)
			}
		}
		for _, t := range r.tools {
			if rule.ofTool == nil || slices.Contains(t.LintIgnore, rule.Name) {
				continue
			}
			if f := rule.ofTool(r, t); f != nil {
				f.Rule, f.Why, f.Tool, f.Server = rule.Name, rule.Why, t.Name, t.Server
				f.Key, f.At = dotted(t.path()), r.position(t)
				if server := r.servers[t.Server]; server != nil && server.Declared != nil {
					f.Key = dotted(t.path()[2:])
				}
				if t.Workflow != nil {
					f.Fix, f.Advice = nil, "Mend the workflow's `description`, `parameters` or `read_only`." // it has no rules to write
				}
				findings = append(findings, *f)
			}
		}
	}
	return findings
}

// Fixes returns the findings' edits, each place once.
func Fixes(findings []Finding) []config.Edit {
	var edits []config.Edit
	seen := map[string]bool{}
	for _, f := range findings {
		for _, edit := range f.Fix {
			if key := dotted(edit.Path); !seen[key] {
				seen[key], edits = true, append(edits, edit)
			}
		}
	}
	return edits
}

// UnknownRules reports the names under lint_ignore that silence nothing.
func UnknownRules(cfg *config.Config) []config.Problem {
	var problems []config.Problem
	rules := Rules()
	check := func(at config.Position, names []string) {
		for _, name := range names {
			if !slices.ContainsFunc(rules, func(r Rule) bool { return r.Name == name }) {
				at.File = cmp.Or(at.File, cfg.Path)
				problems = append(problems, config.Problem{At: at,
					Message: fmt.Sprintf(`lint_ignore: there is no rule %q; "maitre lint --help" lists them`, name)})
			}
		}
	}
	overrides := func(list []*config.Override) {
		for _, o := range list {
			check(o.At, o.LintIgnore)
		}
	}
	check(config.Position{}, cfg.LintIgnore)
	for _, server := range cfg.Servers {
		check(server.At, server.LintIgnore)
		for _, t := range server.Tools {
			check(t.At, t.LintIgnore)
			overrides(t.Variants)
		}
	}
	for _, workflow := range cfg.Workflows {
		check(workflow.At, workflow.LintIgnore)
	}
	for _, profile := range cfg.Profiles {
		overrides(profile.Tools)
	}
	return problems
}
