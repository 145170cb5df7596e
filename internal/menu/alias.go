package menu

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxPropertyName is the longest that Anthropic takes.
const maxPropertyName = 64

// aliases are the published names of a tool's properties whose original names a provider
// would refuse. A name has one alias throughout a schema. Nil renames nothing.
type aliases struct {
	schema   wire.Value        // with the server's names and its references
	alias    map[string]string // by the server's name
	original map[string]string // by alias
}

// newAliases chooses aliases for the names in repaired. None is a name that the
// tool declares, hidden or not, so nobody can take it for that one.
func newAliases(schema, declared, repaired wire.Value, g *guard) *aliases {
	var illegal []string
	taken := map[string]bool{}
	note := func(name string) string {
		taken[fold(name)] = true
		return name
	}
	mapNames(repaired, func(name string) string {
		if !isLegalProperty(name) && !slices.Contains(illegal, name) {
			illegal = append(illegal, name)
		}
		return note(name)
	})
	if illegal == nil {
		return nil
	}
	mapNames(declared, note)
	a := &aliases{schema: schema, alias: map[string]string{}, original: map[string]string{}}
	for _, name := range illegal {
		stem := legalStem(name)
		alias := stem[:min(len(stem), maxPropertyName)]
		for n := 2; taken[fold(alias)] || g.names(fold(alias)); n++ {
			suffix := "_" + strconv.Itoa(n)
			alias = stem[:min(len(stem), maxPropertyName-len(suffix))] + suffix
		}
		a.alias[name], a.original[alias] = note(alias), name
	}
	return a
}

func isIllegalRune(r rune) bool { return r >= 0x80 || r != '.' && !isNameByte(byte(r&0x7f)) }

func isLegalProperty(name string) bool {
	return prose.IsName(name, "_-.") && len(name) <= maxPropertyName
}

func legalStem(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(name, isIllegalRune), "_"), "param")
}

// mapNames applies change to each property name in a schema, wherever it is declared or listed.
func mapNames(schema wire.Value, change func(string) string) wire.Value {
	quoted := func(name wire.Value) wire.Value {
		if changed := change(name.Text()); changed != name.Text() {
			return wire.String(changed)
		}
		return name
	}
	inner := func(v wire.Value) wire.Value {
		if v.IsArray() {
			return v.MapItems(quoted)
		}
		return mapNames(v, change)
	}
	return schema.MapMembers(func(keyword string, value wire.Value) wire.Value {
		switch {
		case keyword == "required":
			return inner(value)
		case value.IsObject() && slices.Contains([]string{"properties", "dependentRequired", "dependentSchemas", "dependencies"}, keyword):
			object := value.Object()
			for i, member := range object {
				object[i] = wire.Member{Key: quoted(member.Key), Value: inner(member.Value)}
			}
			return object.Encode()
		case keyword == "propertyNames" && !bytes.Equal(schema.Get("properties"), renameKeys(schema.Get("properties"), quoted)):
			return nil // it speaks of the server's names
		}
		return mapKeyword(keyword, value, inner)
	})
}

func renameKeys(v wire.Value, change edit) wire.Value {
	object, changed := v.Object(), false
	for i, member := range object {
		object[i].Key = change(member.Key)
		changed = changed || !bytes.Equal(object[i].Key, member.Key)
	}
	if !changed {
		return v
	}
	return object.Encode()
}

func (a *aliases) rename(schema wire.Value) wire.Value {
	if a == nil {
		return schema
	}
	return mapNames(schema, func(name string) string { return cmp.Or(a.alias[name], name) })
}

// restore gives arguments the server's names. It follows the schema, so keys in
// free-form data stay, and recursion is followed deeper than it was published.
func (a *aliases) restore(arguments wire.Value) wire.Value {
	if a == nil {
		return arguments
	}
	doc := &document{root: a.schema}
	return a.restoreIn(doc, doc.shapeOf(a.schema), arguments)
}

func (a *aliases) restoreIn(doc *document, s *shape, v wire.Value) wire.Value {
	if v.IsArray() {
		return v.MapItems(func(item wire.Value) wire.Value { return a.restoreIn(doc, s, item) })
	}
	v = renameKeys(v, func(key wire.Value) wire.Value {
		if name, isAlias := a.original[key.Text()]; isAlias && s.properties[name] != nil {
			return wire.String(name)
		}
		return key
	})
	return v.MapMembers(func(name string, value wire.Value) wire.Value {
		p := s.properties[name]
		if p == nil || isScalar(value) {
			return value
		}
		return a.restoreIn(doc, doc.inside(p), value)
	})
}
