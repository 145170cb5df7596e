// Package sdkgen writes types and wrappers for a menu's tools, in TypeScript and Python.
//
// A JSON Schema is first read into a shape, which keeps what both languages can
// say. What they cannot say becomes a wider type, never an error: the schema
// itself is enforced when the tool is called.
package sdkgen

import (
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

type kind int

const (
	anyKind kind = iota
	nullKind
	boolKind
	intKind
	longKind // an integer that is said to need 64 bits
	numberKind
	stringKind
	literalKind
	arrayKind
	tupleKind
	objectKind
	unionKind
	refKind
)

// A shape is a type, in no language yet.
type shape struct {
	kind    kind
	literal wire.Value
	members []*shape // of a union or a tuple
	fields  []field
	rest    *shape // an array's items, or an object's other values; nil if it takes none
	target  *definition
}

type field struct {
	name, doc string
	required  bool
	shape     *shape
}

// A definition is the target of a $ref.
type definition struct {
	name  string
	shape *shape
	uses  int
}

// union flattens its members, and drops the simple ones that repeat.
func union(members []*shape) *shape {
	var flat []*shape
	seen := map[[2]any]bool{}
	for _, member := range members {
		inner := []*shape{member}
		if member.kind == unionKind {
			inner = member.members
		}
		for _, s := range inner {
			if s.kind == anyKind {
				return s
			}
			if key := [2]any{s.kind, string(s.literal)}; s.kind > literalKind || !seen[key] {
				flat, seen[key] = append(flat, s), true
			}
		}
	}
	switch len(flat) {
	case 0:
		return &shape{}
	case 1:
		return flat[0]
	}
	return &shape{kind: unionKind, members: flat}
}

// resolved looks through references.
func (s *shape) resolved() *shape {
	for s.kind == refKind {
		s = s.target.shape
	}
	return s
}

// mayBeNull errs on the side of yes.
func (s *shape) mayBeNull() bool {
	s = s.resolved()
	if s.kind == unionKind {
		return slices.ContainsFunc(s.members, func(m *shape) bool { return m.kind == nullKind || m.kind == refKind || m.kind == anyKind })
	}
	return s.kind == nullKind || s.kind == anyKind
}

// needsNothing reports whether {} has this shape.
func (s *shape) needsNothing() bool {
	return s.kind == objectKind && !slices.ContainsFunc(s.fields, func(f field) bool { return f.required })
}

// breakLoop widens each way by which d is itself, with no object or array between.
// No language takes `type A = A | string`.
func (d *definition) breakLoop(s *shape, seen map[*definition]bool) {
	switch {
	case s.kind == unionKind:
		for _, member := range s.members {
			d.breakLoop(member, seen)
		}
	case s.kind == refKind && s.target == d:
		*s = shape{}
	case s.kind == refKind && !seen[s.target]:
		seen[s.target] = true
		d.breakLoop(s.target.shape, seen)
	}
}
