package lint

import (
	"cmp"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func readOnlyHint(_ *review, t *tool) *Finding {
	name := cmp.Or(t.Variant, t.Original)
	byName, byProse := nameEffect(words(name)), proseEffect(t.description)
	does, hint := cmp.Or(byName, byProse), t.readOnly()
	// An author's or a user's false is a decision. One that a variant inherits is not.
	undecided := !hint.IsSet() || !hint.IsTrue() && t.Variant != "" && !variantSetsHint(t)
	switch {
	case hint.IsTrue() && (does == writes && byProse != reads || mixesActions(t)):
		f := found(Error, "Write `annotations: {readOnlyHint: false}`.", "seems to write, but claims readOnlyHint")
		f.Fix = []config.Edit{t.edit(wire.False, "annotations", "readOnlyHint")}
		return f
	case undecided && does == reads && byProse <= reads && !mixesActions(t) && !takesCode(t):
		return found(Warning, "If it changes nothing, write `annotations: {readOnlyHint: true}`; else false. --fix never guesses this.",
			"seems only to read, but lacks readOnlyHint")
	}
	return nil
}

func variantSetsHint(t *tool) bool {
	for _, variant := range t.Rule.Variants {
		if variant.Key == t.Variant {
			return variant.Annotations.Get("readOnlyHint").IsSet()
		}
	}
	return false
}

// takesCode reports whether the caller's own text decides what the tool does, as with query(sql).
func takesCode(t *tool) bool {
	for member := range t.schema.Get("properties").Members() {
		if inList(member.Key.Text(), " sql script statement command ") {
			return true
		}
	}
	return false
}
