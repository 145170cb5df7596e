package menu

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maitre-mcp/maitre/internal/wire"
)

const (
	maxChecked    = 1 << 20   // larger arguments are taken to fit
	maxFlattened  = 256 << 10 // bytes that references may add to a schema
	maxCheckDepth = 8         // of references
	maxMisfit     = 400       // bytes that say why arguments do not fit
)

// A Checker holds arguments to an input schema, as far as that can be done:
// a schema that it cannot read accepts anything. It is safe for concurrent use.
type Checker struct {
	schema *jsonschema.Resolved
	err    error
}

// NewChecker compiles a schema, which is slow enough to be worth keeping.
func NewChecker(source wire.Value) (c Checker) {
	defer func() { _ = recover() }() // an odd schema must cost no call
	c.err = errors.New("it is too deep or too large")
	in := flattener{root: source}
	flat := in.inline(source.Without("$defs", "definitions"), 0)
	if strings.Contains(source.Get("$schema").Text(), "draft-0") {
		flat = flat.With("$schema", wire.String("http://json-schema.org/draft-07/schema#"))
	}
	var schema jsonschema.Schema
	if in.added > maxFlattened {
		return c
	}
	if c.err = json.Unmarshal(flat, &schema); c.err == nil {
		c.schema, c.err = schema.Resolve(nil) // nil for a pattern that Go cannot read, say
	}
	return c
}

// Err says why the schema cannot be read, or returns nil.
func (c Checker) Err() error { return c.err }

// Check says why arguments do not fit, or returns nil.
func (c Checker) Check(arguments wire.Value) error {
	if len(arguments) > maxChecked {
		return nil
	}
	if err := c.CheckAll(arguments); !errors.Is(err, errHugeNumber) {
		return err
	}
	return nil
}

var errHugeNumber = errors.New("a number is too large to be checked")

// CheckAll is Check for a caller that relies on the verdict, however large the value.
func (c Checker) CheckAll(arguments wire.Value) error {
	if c.schema == nil {
		return nil
	}
	if !arguments.IsSet() {
		arguments = wire.EmptyObject
	}
	defer func() { _ = recover() }()
	var decoded any
	if json.Unmarshal(arguments, &decoded) != nil {
		return errHugeNumber
	}
	if err := c.schema.Validate(decoded); err != nil {
		return errors.New(shorten(lastCause(err.Error()), maxMisfit))
	}
	return nil
}

// lastCause keeps the innermost of the validator's "validating A: validating B: why".
func lastCause(text string) string {
	place := ""
	for {
		rest, nested := strings.CutPrefix(text, "validating ")
		at, cause, found := strings.Cut(rest, ": ")
		if !nested || !found {
			break
		}
		place, text = at, cause
	}
	if name, found := strings.CutPrefix(place, "/properties/"); found {
		return strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(name) + ": " + text
	}
	return text
}

// Visible returns a caller's arguments less those that Fill would drop.
func (t *Tool) Visible(arguments wire.Value) wire.Value { return t.guard.visiblePart(arguments) }

func (g *guard) visiblePart(given wire.Value) wire.Value {
	if given.IsArray() {
		return given.MapItems(g.visiblePart)
	}
	return given.MapMembers(func(name string, value wire.Value) wire.Value {
		folded := fold(name)
		if g.bars(name, folded) {
			return nil
		}
		if p := g.parentOf(name, folded); p != nil {
			return p.visiblePart(value)
		}
		return value
	})
}

// A flattener leaves a schema without references. So none is fetched, and none can
// send the validator round in circles. One that leads outside, or too deep, accepts anything.
type flattener struct {
	root  wire.Value
	added int
}

func (in *flattener) inline(v wire.Value, depth int) wire.Value {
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
	if target == nil || depth == maxCheckDepth || in.added > maxFlattened {
		return v
	}
	in.added += len(target)
	return v.With("allOf", wire.Array(append(v.Get("allOf").Items(), in.inline(target, depth+1))...))
}

// find follows a JSON pointer into the schema itself.
func (in *flattener) find(ref string) wire.Value {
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
