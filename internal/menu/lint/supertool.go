package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const actionNames = " action operation op command subcommand cmd method verb mode "

// A mix is a parameter that chooses between reading and writing.
type mix struct {
	parameter        string
	all              []string // nil unless the schema lists the actions
	reading, writing []string // nil for a parameter that takes any command
}

func superTool(r *review, t *tool) *Finding {
	m := findMix(t)
	if m == nil {
		return nil
	}
	if m.reading == nil {
		return found(Warning, "Offer the commands that you need as `variants`, or write `hide: true`.",
			"%q takes any command, whether it reads or writes", m.parameter)
	}
	f := found(Warning, "Offer one tool per action: `variants: {NAME: {description: …, params: {PARAMETER: {value: ACTION}}}}`.",
		"%q chooses between reads (%s) and writes (%s)", m.parameter, some(m.reading), some(m.writing))
	f.Fix = r.variants(t, m.parameter, m.all)
	return f
}

func mixesActions(t *tool) bool { return findMix(t) != nil }

func findMix(t *tool) *mix {
	for _, p := range t.params {
		name := strings.TrimSuffix(strings.Join(words(p.name), ""), "type")
		if !inList(name, actionNames) {
			continue
		}
		m := &mix{parameter: p.name, all: p.choices()}
		actions := m.all
		if actions == nil {
			actions = actionsInProse(p.description())
		}
		for _, action := range actions {
			switch e := nameEffect(words(action)); {
			case e == reads:
				m.reading = append(m.reading, action)
			case e == writes, e == acts && name != "mode":
				m.writing = append(m.writing, action)
			}
		}
		if m.reading != nil && m.writing != nil {
			return m
		}
		if m.all == nil && name != "mode" && runsAnything().MatchString(t.description) {
			return &mix{parameter: p.name}
		}
	}
	return nil
}

var runsAnything = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(execute|run|call|perform)s? (any|an arbitrary|arbitrary)\b`)
})

var listOfWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\w+['"\x60]?(?:(?:,? or |, ?| ?[|/] ?)['"\x60]?\w+['"\x60]?)+`)
})

// actionsInProse finds a list such as "add, list or remove" in a parameter's description.
func actionsInProse(description string) []string {
	return strings.FieldsFunc(listOfWords().FindString(description), func(c rune) bool { return strings.ContainsRune(" ,|/'\"`", c) })
}

// variants gives every action a tool, so that none is lost. A reading variant
// gains no readOnlyHint: an action's name is too little to waive consent on.
func (r *review) variants(t *tool, parameter string, actions []string) []config.Edit {
	const most = 12 // more would crowd the menu; the user should choose
	if t.Variant != "" || len(actions) > most {
		return nil
	}
	var edits []config.Edit
	var names []string
	for _, action := range actions {
		name := t.Name + "_" + strings.Join(words(action), "_")
		if !prose.IsName(name, "_-") || len(name) > r.cfg.MaxNameLength || r.menu.Tool(name) != nil || r.claimed[name] || slices.Contains(names, name) {
			return nil
		}
		description := fmt.Sprintf("Does only the %s %q of: %s", parameter, action, t.description)
		variant := wire.EmptyObject.With("description", wire.String(strings.TrimSuffix(description, " of: ")))
		if nameEffect(words(action)) != reads {
			variant = variant.WithPath([]string{"annotations", "readOnlyHint"}, wire.False)
		}
		variant = variant.WithPath([]string{"params", parameter, "value"}, config.EscapeValue(wire.String(action)))
		names, edits = append(names, name), append(edits, t.edit(variant, "variants", name))
	}
	if r.namedInProfile(t) {
		return nil
	}
	for _, name := range names {
		r.claimed[name] = true
	}
	return edits
}

// namedInProfile reports whether a profile would treat the tool differently under
// other names. Splitting it could then let it past an exclude, or drop a confirm.
func (r *review) namedInProfile(t *tool) bool {
	return slices.ContainsFunc(r.cfg.Profiles, func(p *config.Profile) bool {
		return p.Has(t.Server) && (p.Include != nil || p.Exclude != nil || p.Tools != nil || p.Prefix != nil)
	})
}
