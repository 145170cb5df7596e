package menu

import (
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// The user's patches are merged into the server's schema. This file takes back out what
// the user wrote, since maitre enforces only that: the rest is the server's to judge.

// annotationKeywords are the keywords that describe a value without ruling any out.
var annotationKeywords = []string{"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly", "format", "$comment", "$schema", "x-mcp-header"}

// mergePatches returns what is left of the patches once each has been laid over the one before.
func mergePatches(patches []wire.Value) (merged wire.Value) {
	for _, patch := range patches {
		merged = merged.MergePatch(patch)
	}
	return merged
}

// asserts reports whether a schema could rule a value out.
func asserts(schema wire.Value) bool {
	for member := range schema.Members() {
		switch keyword := member.Key.Text(); {
		case slices.Contains(annotationKeywords, keyword) || !member.Value.IsSet():
		case keyword == "properties" || keyword == "$defs" || keyword == "definitions":
			if slices.ContainsFunc(member.Value.Object(), func(m wire.Member) bool { return asserts(m.Value) }) {
				return true
			}
		case keyword != "items" || !member.Value.IsObject() || asserts(member.Value):
			return true
		}
	}
	return string(schema) == "false"
}

// An extractor takes the user's part out of one tool's schema.
type extractor struct {
	root wire.Value // with the patches merged in
	defs wire.Value // the definitions that the user's patches narrow, or nil
}

func newExtractor(root, patch wire.Value) extractor {
	defs := wire.Object{}.Set("$defs", patch.Get("$defs")).Set("definitions", patch.Get("definitions")).Encode()
	if !asserts(defs) {
		defs = nil
	}
	return extractor{root, defs}
}

// standalone is extract with the definitions that the result refers to.
func (x extractor) standalone(patch wire.Value, declared ...wire.Value) wire.Value {
	schema := x.extract(patch, declared).With("$schema", x.root.Get("$schema")).Without("$defs", "definitions")
	if len(localRefs(schema)) == 0 {
		return schema
	}
	for _, key := range []string{"$defs", "definitions"} {
		schema = schema.With(key, x.root.Get(key).MapMembers(func(name string, def wire.Value) wire.Value {
			return x.extract(x.defs.Get(key, name), []wire.Value{def})
		}))
	}
	return schema
}

// dependsOn lists the keywords whose meaning depends on a sibling, which the server may have written.
var dependsOn = map[string]string{
	"additionalProperties": "patternProperties", "unevaluatedProperties": "patternProperties", "items": "prefixItems",
	"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains",
}

// extract returns a patch with as much of the schemas that it was merged into as it needs to stand alone.
func (x extractor) extract(patch wire.Value, declared []wire.Value) wire.Value {
	narrows := asserts(patch)
	if narrows && !patch.IsObject() {
		return patch
	}
	if !narrows && x.defs == nil {
		return wire.EmptyObject
	}
	subschemas, refs := x.subschemas(declared, narrows)
	schema, known := patch.Object(), new(shape)
	var items []wire.Value
	for _, subschema := range subschemas {
		known.add(subschema, true)
		if subschema.Get("items").IsObject() {
			items = append(items, subschema.Get("items"))
		}
	}
	// Every name is declared, for additionalProperties and for the check of spellings.
	patched, properties := membersByKey(patch.Get("properties")), wire.Object{}
	for _, name := range known.names {
		properties = append(properties, wire.Member{Key: wire.String(name), Value: x.extract(patched[name], known.properties[name].schemas)})
	}
	schema = schema.Set("properties", properties.Encode())
	// A limit on texts or numbers, written for a list, is meant for its items.
	itemPatch := patch.Get("items")
	if limits := only(patch, slices.Concat(textLimits, numberLimits)); limits != nil && (items != nil || known.allows("array")) && !itemPatch.IsArray() {
		itemPatch = limits.MergePatch(itemPatch.Object().Encode())
	}
	if items != nil || itemPatch.IsObject() {
		schema = schema.Set("items", x.extract(itemPatch, items))
	}
	for keyword, sibling := range dependsOn {
		if patch.Get(keyword) != nil && len(declared) > 0 {
			schema = schema.Set(sibling, declared[0].Get(sibling))
		}
	}
	// A limit binds only values of its own type, and many servers would take "1000" for 1000.
	if narrows && patch.Get("type") == nil && known.types != nil && all(subschemas, saysType) {
		if only(patch, numberLimits) != nil && only(patch, textLimits) == nil {
			known.types = slices.DeleteFunc(known.types, func(name string) bool { return name == "string" })
		}
		schema = schema.Set("type", wire.Strings(slices.Compact(slices.Sorted(slices.Values(append(known.types, "null"))))))
	}
	if x.defs != nil && refs != nil {
		schema = schema.Set("allOf", wire.Array(append(patch.Get("allOf").Items(), refs...)...))
	}
	return schema.Encode()
}

var (
	textLimits   = []string{"pattern", "minLength", "maxLength"}
	numberLimits = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
)

// only returns a schema with just these of its keywords, or nil if it has none of them.
func only(schema wire.Value, keywords []string) wire.Value {
	kept := slices.DeleteFunc(schema.Object(), func(m wire.Member) bool { return !slices.Contains(keywords, m.Key.Text()) })
	if len(kept) == 0 {
		return nil
	}
	return kept.Encode()
}

// saysType reports whether a subschema names its types, or leaves that to others.
func saysType(subschema wire.Value) bool {
	return slices.ContainsFunc([]string{"type", "$ref", "allOf", "anyOf", "oneOf"}, func(keyword string) bool { return subschema.Get(keyword) != nil })
}

// subschemas returns the schemas and their branches, and their references to definitions, which it may also follow.
func (x extractor) subschemas(schemas []wire.Value, follow bool) (subschemas, refs []wire.Value) {
	subschemas = slices.Clone(schemas)
	seen := map[string]bool{}
	for i := 0; i < len(subschemas); i++ {
		subschema := subschemas[i]
		subschemas = append(subschemas, slices.Concat(subschema.Get("allOf").Items(), subschema.Get("anyOf").Items(), subschema.Get("oneOf").Items())...)
		ref := subschema.Get("$ref").Text()
		target := ResolveRef(x.root, ref)
		if target == nil || seen[ref] {
			continue
		}
		seen[ref] = true
		if keys := pointerKeys(ref); len(keys) == 2 && (keys[0] == "$defs" || keys[0] == "definitions") {
			refs = append(refs, wire.EmptyObject.With("$ref", wire.String(ref)))
		}
		if follow {
			subschemas = append(subschemas, target)
		}
	}
	return subschemas, refs
}
