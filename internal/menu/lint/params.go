package lint

import (
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func identityParameter(_ *review, t *tool) *Finding {
	var names []string
	for _, p := range t.params {
		if isIdentity(t, p) {
			names = append(names, p.name)
		}
		for _, subschema := range p.subschemas {
			for _, inner := range paramsOf(t.schema, subschema) {
				// Inside an object, an id is more often data than the caller's own.
				if name := p.name + "." + inner.name; inList(p.name, " context auth session caller ") && isIdentity(t, inner) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	if names == nil || !t.forModel {
		return nil
	}
	return found(Warning, "Fill it yourself: `params: {NAME: {from: claim.sub}}`, `{from: meta.KEY}` or `{value: …}`.",
		"the model supplies %s", some(names))
}

func isIdentity(t *tool, p param) bool {
	name, isCaller := words(p.name), slices.Contains(words(t.Original), "my")
	if len(name) > 1 && inList(name[0], " x current acting calling requesting my ") {
		name, isCaller = name[1:], true
	}
	subject, isID := strings.CutSuffix(strings.NewReplacer("uuid", "id", "organisation", "organization").Replace(strings.Join(name, "")), "id")
	about := strings.ToLower(p.description())
	isCaller = isCaller || slices.ContainsFunc([]string{
		"current ", "authenticated", "logged-in", "logged in", "signed-in", "caller", "making the request", "user's account", "your " + subject,
	}, func(cue string) bool { return strings.Contains(about, cue) })
	if isCaller && inList(subject, " u user username useremail tenant org organization account customer workspace ") {
		return true
	}
	if subject == "onbehalfof" || isID && inList(subject, " caller requester ") {
		return true
	}
	if subject == "tenant" {
		return true
	}
	// In get_user(user_id), the id is what is asked about, not who asks.
	isCaller = !strings.HasSuffix(strings.ToLower(t.Original), subject)
	return isCaller && isID && inList(subject, " user org organization ")
}

func unfilledParameter(_ *review, t *tool) *Finding {
	f := &Finding{Severity: Warning, Advice: "Show it with `params: {NAME: {hide: false}}`. If your application sends it, write `hide: true`."}
	var names []string
	for _, p := range t.Hidden {
		if p.By != "hide_params" || p.Filled {
			continue
		}
		name := p.Name
		if p.Required {
			f.Severity, name = Error, name+" (required)"
		}
		names = append(names, name)
		// Showing an id or a secret would hand it to the model.
		if !isIdentity(t, param{name: p.Name}) && !slices.ContainsFunc(words(p.Name), isSensitive) {
			f.Fix = append(f.Fix, t.edit(wire.False, "params", p.Name, "hide"))
		}
	}
	if names == nil {
		return nil
	}
	f.Message = "hide_params hides " + some(names) + ", which nothing fills"
	return f
}

func isSensitive(word string) bool {
	return inList(word, " user uid username tenant account customer org session token key apikey secret password auth authorization credentials role admin ")
}

func missingDescription(_ *review, t *tool) *Finding {
	if !t.forModel {
		return nil
	}
	var names []string
	for _, p := range t.params {
		if p.description() == "" && !isSelfExplanatory(t, p) {
			names = append(names, p.name)
		}
	}
	const advice = "Say what it does and when to use it: `description: …`."
	switch {
	case t.description == "" && names != nil:
		return found(Warning, advice, "has no description, nor one for %s", some(names))
	case t.description == "":
		return found(Warning, advice, "has no description")
	case names != nil:
		return found(Info, "Give its meaning and format: `params: {NAME: {description: …}}`.", "no description for %s", some(names))
	}
	return nil
}

// isSelfExplanatory reports whether a description of the parameter would add little.
func isSelfExplanatory(t *tool, p param) bool {
	if p.choices() != nil || inList(strings.Join(words(p.name), ""), " path url query page perpage pagesize limit offset ") {
		return true
	}
	if prose.ContainsAny(t.description, "`"+p.name+"`", `"`+p.name+`"`, "'"+p.name+"'", " "+p.name+":", " "+p.name+" (") {
		return true
	}
	if len(words(p.name)) > 1 && strings.Contains(t.description, p.name) {
		return true
	}
	// An object or a list is explained by its parts.
	return slices.ContainsFunc(p.subschemas, func(subschema wire.Value) bool {
		described := false
		walk(subschema, "", 0, func(node wire.Value, _ string) { described = described || node.Get("description").Text() != "" })
		return described
	})
}
