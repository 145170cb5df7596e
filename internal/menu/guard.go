package menu

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A guard keeps a caller from setting the hidden parameters of one object in
// the arguments: the top one, or one that holds a nested hidden parameter.
type guard struct {
	hidden   []*hiddenParam
	parents  []*parent
	patterns *hidePatterns // at the top only
	closed   bool          // the schema takes no undeclared property

	ruled          map[string]bool // folded names that a rule hides, declared or not
	visible        map[string]bool // names that pass although they look like guarded ones
	hiddenByName   map[string]*hiddenParam
	hiddenByFolded map[string]*hiddenParam
	parentByName   map[string]*parent
	parentByFolded map[string]*parent
}

// A hiddenParam says how one parameter is filled.
type hiddenParam struct {
	name, folded string
	key          string   // dotted, as in the config
	path         []string // from the top
	value        wire.Value
	from         string
	fallback     wire.Value // the schema's default
	required     bool
	notText      bool   // a header's text is read as a number or a boolean
	by           string // as in HiddenParam
	shown        bool   // Mask leaves it
}

// A parent is a property with a hidden parameter somewhere inside.
type parent struct {
	guard
	name, folded string
	key          string
	takesList    bool
	takesScalar  bool
}

// fold gives one form to all the spellings that some server takes for the same
// key: any letter case, in Go's sense or Java's, and whatever follows a NUL.
func fold(name string) string {
	plain := true
	for i := 0; i < len(name) && plain; i++ {
		plain = name[i] != 0 && name[i] < 0x80 && name[i]-'A' >= 26
	}
	if plain {
		return name
	}
	name, _, _ = strings.Cut(name, "\x00")
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
}

// hidePatterns are the globs of hide_params.
type hidePatterns struct{ exact, folded []string }

func newHidePatterns(globs []string) *hidePatterns {
	p := &hidePatterns{exact: globs}
	for _, glob := range globs {
		p.folded = append(p.folded, fold(glob))
	}
	return p
}

func (p *hidePatterns) matchExactly(name string) bool { return matchAny(p.exact, name) }

// match reports whether some spelling of name is matched.
func (p *hidePatterns) match(name, folded string) bool {
	return p != nil && (matchAny(p.folded, folded) || matchAny(p.exact, name))
}

func matchAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return MatchGlob(glob, name) })
}

func emptyGuard() guard {
	return guard{
		ruled: map[string]bool{}, visible: map[string]bool{},
		hiddenByName: map[string]*hiddenParam{}, hiddenByFolded: map[string]*hiddenParam{},
		parentByName: map[string]*parent{}, parentByFolded: map[string]*parent{},
	}
}

func (d *document) newGuard(top *shape, rules []*paramRule, patterns *hidePatterns) guard {
	g := emptyGuard()
	g.patterns, g.closed = patterns, top.closed
	var hiding []*paramRule
	for _, r := range rules {
		switch {
		case r.hides() && r.path != nil:
			hiding = append(hiding, r)
		case !r.hides() && r.path == nil && r.hide != nil:
			g.visible[r.key] = true
		}
		// A server may read an argument that it does not declare, or take a.b for a nested one.
		if r.hides() && len(r.path) != 1 {
			g.ruled[fold(r.key)] = true
		}
	}
	d.populate(&g, top, hiding, 0)
	return g
}

// populate sets g up for an object of shape s, which lies at depth on the path of each rule.
func (d *document) populate(g *guard, s *shape, rules []*paramRule, depth int) {
	// A patch that takes a hidden parameter out of the schema must not take its guard away.
	for _, r := range rules {
		s.declare(r.path[depth])
	}
	here, deeper := splitRules(rules, depth)
	for _, name := range s.names {
		if r := here[name]; r != nil {
			p := d.newHiddenParam(r, s.properties[name])
			g.hidden, g.hiddenByName[name], g.hiddenByFolded[p.folded] = append(g.hidden, p), p, p
			g.ruled[p.folded] = g.ruled[p.folded] || !r.implicit
		}
		if inside := deeper[name]; inside != nil {
			p := d.newParent(s.properties[name], inside, depth)
			g.parents, g.parentByName[name] = append(g.parents, p), p
			g.parentByFolded[p.folded] = cmp.Or(g.parentByFolded[p.folded], p)
		}
	}
	for _, name := range s.names {
		folded := fold(name)
		if here[name] == nil && (g.patterns.match(name, folded) || g.names(folded) || g.parentByFolded[folded] != nil) {
			g.visible[name] = true
		}
	}
}

func (d *document) newParent(p *property, rules []*paramRule, depth int) *parent {
	s, path := d.shapeOf(p.schemas...), rules[0].path[:depth+1]
	made := &parent{
		guard: emptyGuard(), name: path[depth], folded: fold(path[depth]), key: strings.Join(path, "."),
		takesList: s.allows("array"), takesScalar: s.allows("string", "number", "integer", "boolean"),
	}
	d.populate(&made.guard, s, rules, depth+1)
	return made
}

func (d *document) newHiddenParam(r *paramRule, p *property) *hiddenParam {
	name, s := r.path[len(r.path)-1], d.shapeOf(p.schemas...)
	made := &hiddenParam{
		name: name, folded: fold(name), key: r.key, path: r.path, value: r.value, from: r.from,
		fallback: d.defaultOf(p), required: p.required, by: r.hiddenBy(), shown: r.shown,
		notText: s.allows("number", "integer", "boolean") && !s.allows("string"),
	}
	// Servers write "default": null beside types that refuse null, and mean "absent".
	if !made.fallback.IsSet() && !p.required {
		made.fallback = nil
	}
	return made
}

// drops reports whether a caller's key is dropped.
func (g *guard) drops(name, folded string) bool {
	return !g.visible[name] && (g.names(folded) || g.patterns.match(name, folded))
}

// names reports whether a rule of g speaks of the folded name.
func (g *guard) names(folded string) bool {
	return g.ruled[folded] || g.hiddenByFolded[folded] != nil
}

// parentOf returns the parent that a caller's key stands for, or nil.
func (g *guard) parentOf(name, folded string) *parent {
	if p := g.parentByName[name]; p != nil || g.visible[name] {
		return p
	}
	return g.parentByFolded[folded]
}

// matchNone reports in one pass that a schema has no branches and declares nothing
// that the patterns match, and if so whether it is closed.
func (p *hidePatterns) matchNone(schema wire.Value) (closed, ok bool) {
	matches := func(key wire.Value) bool { name := key.Text(); return p.match(name, fold(name)) }
	for member := range schema.Members() {
		switch string(keyBytes(member.Key)) {
		case "type", "description", "title", "$schema", "$defs", "definitions":
		case "additionalProperties":
			closed = closed || string(member.Value) == "false"
		case "required":
			if slices.ContainsFunc(member.Value.Items(), matches) {
				return false, false
			}
		case "properties":
			for property := range member.Value.Members() {
				if matches(property.Key) {
					return false, false
				}
			}
		default:
			return false, false
		}
	}
	return closed, true
}
