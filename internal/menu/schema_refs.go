package menu

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// An edit returns a changed value, or the same one.
type edit = func(wire.Value) wire.Value

// mapKeyword applies change to each schema in the value of a schema's keyword.
func mapKeyword(keyword string, value wire.Value, change edit) wire.Value {
	switch keyword {
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return value.MapMembers(func(_ string, schema wire.Value) wire.Value { return change(schema) })
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema",
		"additionalProperties", "unevaluatedProperties", "propertyNames",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else":
		if value.IsArray() {
			return value.MapItems(change)
		}
		return change(value)
	}
	return value
}

func isPointer(ref string) bool { return ref == "#" || strings.HasPrefix(ref, "#/") }

// mapRefs applies change to each reference that points into the same document.
func mapRefs(schema wire.Value, change func(ref string) string) wire.Value {
	if !bytes.Contains(schema, []byte(`"$ref"`)) {
		return schema
	}
	return schema.MapMembers(func(keyword string, value wire.Value) wire.Value {
		if keyword != "$ref" {
			return mapKeyword(keyword, value, func(inner wire.Value) wire.Value { return mapRefs(inner, change) })
		}
		if ref := value.Text(); isPointer(ref) {
			if changed := change(ref); changed != ref {
				return wire.String(changed)
			}
		}
		return value
	})
}

// localRefs lists the references into the same document, each once.
func localRefs(schema wire.Value) []string {
	var refs []string
	mapRefs(schema, func(ref string) string {
		refs = append(refs, ref)
		return ref
	})
	slices.Sort(refs)
	return slices.Compact(refs)
}

// pointerKeys takes a reference such as #/$defs/Filter apart.
func pointerKeys(ref string) []string {
	if decoded, err := url.PathUnescape(ref); err == nil {
		ref = decoded
	}
	keys := strings.Split(ref, "/")[1:]
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return keys
}

// ResolveRef returns what a $ref such as #/$defs/Filter points at in a schema, or nil.
// It follows only JSON Pointers (RFC 6901, section 6) into the same document.
func ResolveRef(root wire.Value, ref string) wire.Value {
	if !isPointer(ref) {
		return nil
	}
	if ref == "#" {
		return root.Without("$defs", "definitions", "$schema", "$id")
	}
	for _, key := range pointerKeys(ref) {
		items := root.Items()
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			root = items[i]
		} else {
			root = root.Get(key)
		}
	}
	return root
}

// inline puts target in the place of a schema's $ref.
func inline(schema, target wire.Value) wire.Value {
	merged := target.Object().Set("$anchor", nil)
	for member := range schema.Without("$ref").Members() {
		keyword := member.Key.Text()
		isNote := keyword == "description" || keyword == "title" || keyword == "default"
		if old := merged.Get(keyword); old != nil && !isNote && !bytes.Equal(old, member.Value) {
			return schema.Without("$ref").With("allOf", wire.Array(append(schema.Get("allOf").Items(), target)...))
		}
		merged = merged.Set(keyword, member.Value)
	}
	return merged.Encode()
}

// keepRefTargets undoes what edits did to the other users of a property, as
// with "to": {"$ref": "#/properties/from"}: they get a copy of the old one.
func keepRefTargets(before, after wire.Value) wire.Value {
	if !bytes.Contains(after, []byte(`"$ref"`)) {
		return after
	}
	moved := map[string]string{}
	defs := after.Get("$defs").Object()
	var redirect func(ref string) string
	redirect = func(ref string) string {
		if to, known := moved[ref]; known {
			return to
		}
		moved[ref] = ref
		if old := ResolveRef(before, ref); old != nil && !bytes.Equal(old, ResolveRef(after, ref)) {
			name := freeName(defs)
			moved[ref], defs = "#/$defs/"+name, defs.Set(name, wire.Null)
			copied := mapRefs(old, redirect)
			defs = defs.Set(name, copied)
		}
		return moved[ref]
	}
	existing := len(defs)
	redirected := mapRefs(after, redirect)
	if len(defs) == existing {
		return after
	}
	return redirected.With("$defs", append(redirected.Get("$defs").Object(), defs[existing:]...).Encode())
}

func freeName(defs wire.Object) string {
	for i := 1; ; i++ {
		if name := "shared" + strconv.Itoa(i); defs.Get(name) == nil {
			return name
		}
	}
}

// dropUnusedDefs removes the definitions whose last user was inlined, since they
// would still show what was hidden.
func dropUnusedDefs(before, after wire.Value) wire.Value {
	for _, ref := range localRefs(before) {
		keys := pointerKeys(ref)
		if len(keys) != 2 || keys[0] != "$defs" && keys[0] != "definitions" || after.Get(keys...) == nil {
			continue
		}
		without := after.WithPath(keys, nil)
		if slices.ContainsFunc(localRefs(without), func(other string) bool {
			used := pointerKeys(other)
			return len(used) >= 2 && slices.Equal(used[:2], keys)
		}) {
			continue
		}
		if string(without.Get(keys[0])) == "{}" {
			without = without.Without(keys[0])
		}
		return dropUnusedDefs(before, without)
	}
	return after
}
