package calllog

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/wire"
)

const (
	maxChecked  = 1 << 20   // larger arguments are taken to fit
	maxInlined  = 256 << 10 // bytes that references may add to a schema
	maxRefDepth = 8
)

// A version is one wording of a tool.
type version struct {
	digest string
	schema *jsonschema.Resolved // nil if it cannot be used to check arguments
}

// versions caches the wordings that the store has, or gets with the next batch.
type versions struct {
	byTool   map[*menu.Tool]*version
	byDigest map[string]*version
	fresh    []store.ToolVersion
}

func (vs *versions) of(tool *menu.Tool, seen time.Time, secrets redactor) *version {
	if v := vs.byTool[tool]; v != nil {
		return v
	}
	if vs.byTool == nil {
		vs.byTool, vs.byDigest = map[*menu.Tool]*version{}, map[string]*version{}
	}
	// Only what a model reads: the rest of a definition varies with the client's revision.
	var read wire.Object
	for _, key := range []string{"name", "description", "inputSchema"} {
		read = read.Set(key, tool.Definition.Get(key))
	}
	definition, _ := secrets.body(read.Encode().Compact(), false, math.MaxInt)
	sum := sha256.Sum256([]byte(definition))
	digest := hex.EncodeToString(sum[:8])
	v := vs.byDigest[digest]
	if v == nil {
		v = &version{digest, compile(read.Get("inputSchema"))}
		vs.fresh = append(vs.fresh, store.ToolVersion{Version: digest, Definition: definition, FirstSeen: seen})
	}
	vs.byTool[tool], vs.byDigest[digest] = v, v
	return v
}

func (vs *versions) takeNew() []store.ToolVersion {
	fresh := vs.fresh
	vs.fresh = nil
	return fresh
}

// accepts reports whether arguments fit the schema, as far as that can be told.
func (v *version) accepts(arguments wire.Value) (fits bool) {
	if v.schema == nil || len(arguments) > maxChecked {
		return true
	}
	if !arguments.IsSet() {
		arguments = wire.EmptyObject
	}
	defer func() { fits = recover() != nil || fits }() // an odd schema must not cost a batch
	var decoded any
	return json.Unmarshal(arguments, &decoded) != nil || v.schema.Validate(decoded) == nil
}

func compile(source wire.Value) (resolved *jsonschema.Resolved) {
	defer func() { _ = recover() }()
	in := inliner{root: source}
	flat := in.inline(source.Without("$defs", "definitions"), 0)
	if strings.Contains(source.Get("$schema").Text(), "draft-0") {
		flat = flat.With("$schema", wire.String("http://json-schema.org/draft-07/schema#"))
	}
	var schema jsonschema.Schema
	if in.added > maxInlined || json.Unmarshal(flat, &schema) != nil {
		return nil
	}
	resolved, _ = schema.Resolve(nil) // nil for a pattern that Go cannot read, say
	return resolved
}

// An inliner leaves a schema without references. So none is fetched, and none can
// send the validator round in circles. One that leads outside, or too deep, accepts anything.
type inliner struct {
	root  wire.Value
	added int
}

func (in *inliner) inline(v wire.Value, depth int) wire.Value {
	if v.IsArray() {
		return v.MapItems(func(item wire.Value) wire.Value { return in.inline(item, depth) })
	}
	ref := v.Get("$ref")
	v = v.MapMembers(func(key string, value wire.Value) wire.Value {
		// Without regard to case, since that is how the library's decoder reads keys.
		isKey := func(name string) bool { return strings.EqualFold(key, name) }
		if value.IsString() && slices.ContainsFunc([]string{"$ref", "$dynamicRef", "$id", "$anchor", "$dynamicAnchor", "$schema"}, isKey) {
			return nil
		}
		return in.inline(value, depth)
	})
	target := in.find(ref.Text()).Without("$defs", "definitions")
	if target == nil || depth == maxRefDepth || in.added > maxInlined {
		return v
	}
	in.added += len(target)
	return v.With("allOf", wire.Array(append(v.Get("allOf").Items(), in.inline(target, depth+1))...))
}

// find follows a JSON pointer into the schema itself.
func (in *inliner) find(ref string) wire.Value {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	at := in.root
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(at.Items()) {
			at = at.Items()[i]
		} else {
			at = at.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return at
}
