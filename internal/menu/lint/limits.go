package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

const (
	longestName    = 64 - len("mcp__maitre__")
	claudeCodeText = 2048 // bytes
	openAIText     = 1024 // characters
)

// clientLimit joins all of a tool's excesses in one finding, the gravest first.
func clientLimit(r *review, t *tool) *Finding {
	if r.menu.Provided != nil && !t.Pinned {
		return nil // it reaches the model as a result, which no client checks
	}
	var joined *Finding
	for _, f := range []*Finding{schemaLimit(r, t), nameLimit(t), descriptionLimit(t)} {
		switch {
		case f == nil:
		case joined == nil:
			joined = f
		default:
			joined.Message += "; " + f.Message
			joined.Advice += " " + f.Advice
		}
	}
	return joined
}

func nameLimit(t *tool) *Finding {
	const advice = "Give it another `name`, or its server another `prefix`."
	switch first := t.Name[0]; {
	case len(t.Name) > longestName:
		return found(Warning, advice, "its name has %d characters, and Claude Code's prefix leaves %d of the usual 64", len(t.Name), longestName)
	case first == '-' || first >= '0' && first <= '9':
		return found(Warning, advice, "its name starts with %q, and Gemini wants a letter or _", first)
	}
	return nil
}

func descriptionLimit(t *tool) *Finding {
	const advice = "Write a shorter `description`."
	switch text := t.texts[0].raw; {
	case len(text) > claudeCodeText:
		return found(Warning, advice, "its description has %d bytes, and Claude Code cuts it at %d", len(text), claudeCodeText)
	case utf8.RuneCountInString(text) > openAIText:
		return found(Info, advice, "its description has %d characters, and some OpenAI-style APIs take %d", utf8.RuneCountInString(text), openAIText)
	}
	return nil
}

func schemaLimit(r *review, t *tool) *Finding {
	var faults []string
	note := func(format string, args ...any) {
		if fault := fmt.Sprintf(format, args...); len(faults) < 100 && !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	if t.schema.Get("properties") == nil {
		note(`no "properties" at the root (OpenAI)`)
	}
	for _, key := range [...]string{"oneOf", "anyOf", "allOf"} {
		if t.schema.Get(key) != nil {
			note("%s at the root (Anthropic)", key)
		}
	}
	for _, p := range t.params {
		if !prose.IsName(p.name, "_.-") || len(p.name) > 64 {
			note("the parameter name %q (Anthropic)", p.name)
		}
	}
	walk(t.schema, "", 0, func(node wire.Value, name string) {
		if fault := nodeFault(t.schema, node); fault != "" {
			note(fault, name)
		}
	})
	if faults == nil {
		return nil
	}
	f := found(Warning, "Mend it with a `schema` patch.", "its schema has %s", some(faults))
	if r.cfg.Schemas != config.SchemasPortable {
		f.Advice = "Write `schemas: portable` at the top of the config."
		f.Fix = []config.Edit{{Path: []string{"schemas"}, Value: wire.String(config.SchemasPortable)}}
	}
	return f
}

// nodeFault returns a format that takes the node's name, or "".
func nodeFault(root, node wire.Value) string {
	kind, ref := node.Get("type"), node.Get("$ref").Text()
	isArray := kind.Is("array") || slices.Contains(kind.Texts(), "array")
	switch items := node.Get("items"); {
	case isArray && items == nil:
		return "an array %q without items (OpenAI)"
	case !isArray && items != nil:
		return "items on %q, which is no array (Gemini)"
	case ref != "" && menu.ResolveRef(root, ref) == nil && (strings.HasPrefix(ref, "#/") || ref[0] != '#'):
		return "a $ref in %q that leads nowhere (Gemini)"
	case ref != "" && len(node.Without("$ref", "description", "default").Object()) > 0:
		return "keywords beside the $ref of %q (Gemini)"
	}
	return ""
}

func menuLimit(r *review) *Finding {
	count := len(menu.ForModels(r.menu.Listed))
	var passed []string
	for _, limit := range []struct {
		who  string
		most int
	}{{"Windsurf takes", 100}, {"OpenAI and VS Code take", 128}, {"Gemini takes", 512}} {
		if count > limit.most {
			passed = append(passed, fmt.Sprintf("%s %d", limit.who, limit.most))
		}
	}
	if passed == nil {
		return nil
	}
	advice := "Write `mode: search`, or offer fewer with `include`, `exclude` or a profile."
	if r.menu.Provided != nil {
		advice = "Name fewer under `pinned`."
	}
	return found(Warning, advice, "the menu has %d tools; %s", count, strings.Join(passed, ", "))
}

// needlessSearch leaves code mode alone, which may be chosen for chaining calls.
func needlessSearch(r *review) *Finding {
	if r.menu.Mode != config.ModeSearch {
		return nil
	}
	if why := tokens.Menu(r.menu).SavesLittle(); why != "" {
		return found(Info, "Write `mode: list`, or name fewer under `pinned`.", "%s", why)
	}
	return nil
}
