package sdkgen

import (
	"fmt"
	"slices"
	"strings"
)

// pyTypes writes shapes as Python, and gathers the declarations that they need.
// Each comes after those that it names, but for the way back in a cycle, which is quoted.
type pyTypes struct {
	prefix       string // of a definition's name
	scope        *scope
	names        map[*definition]string
	unfinished   map[*definition]bool
	declarations []string
}

// A pyType is the alternatives of a type.
type pyType struct {
	options    []string
	forwardRef bool // it names what is not yet declared
}

func plain(text string) pyType { return pyType{options: []string{text}} }

func (t pyType) String() string { return strings.Join(t.options, " | ") }

// value gives the type for a place where Python evaluates it.
func (t pyType) value() string {
	if t.forwardRef {
		return quote(t.String())
	}
	return t.String()
}

func (t pyType) inside(format string) pyType {
	return pyType{[]string{fmt.Sprintf(format, t)}, t.forwardRef}
}

// write names what it has to declare after hint.
func (py *pyTypes) write(s *shape, hint string) pyType {
	switch s.kind {
	case nullKind:
		return plain("None")
	case boolKind:
		return plain("bool")
	case intKind, longKind:
		return plain("int")
	case numberKind:
		return plain("float")
	case stringKind:
		return plain("str")
	case literalKind, unionKind:
		return py.union(s, hint)
	case arrayKind:
		return py.write(s.rest, hint+"Item").inside("list[%s]")
	case tupleKind: // JSON gives a list, whatever its length
		return py.write(union(s.members), hint+"Item").inside("list[%s]")
	case objectKind:
		return py.object(s, hint)
	case refKind:
		return py.declare(s.target)
	}
	return plain("Any")
}

func (py *pyTypes) union(s *shape, hint string) (t pyType) {
	members := s.members
	if s.kind == literalKind {
		members = []*shape{s}
	}
	var literals []string
	for _, member := range members {
		if member.kind == literalKind {
			literals = append(literals, pyLiteral(member))
			continue
		}
		option := py.write(member, hint)
		t.options, t.forwardRef = append(t.options, option.options...), t.forwardRef || option.forwardRef
	}
	if literals != nil {
		t.options = slices.Insert(t.options, 0, "Literal["+strings.Join(literals, ", ")+"]")
	}
	t.options = nullLast(distinct(t.options), "None")
	return t
}

func pyLiteral(s *shape) string {
	switch text := string(s.literal); {
	case s.literal.IsString():
		return quote(s.literal.Text())
	case s.literal.IsNumber():
		return text
	default:
		return pascalCase(text) // True or False
	}
}

// isDict reports whether a TypedDict, which takes no other keys, would be too narrow.
func isDict(s *shape) bool { return len(s.fields) == 0 || s.rest != nil }

func (py *pyTypes) object(s *shape, hint string) pyType {
	switch {
	case len(s.fields) == 0 && s.rest != nil:
		return py.write(s.rest, hint+"Value").inside("dict[str, %s]")
	case len(s.fields) == 0:
		return plain("dict[str, Any]")
	}
	name := py.scope.claim(hint)
	py.typedDict(name, s)
	if isDict(s) {
		return pyType{options: []string{name, "dict[str, Any]"}}
	}
	return plain(name)
}

// typedDict uses the call syntax, in which any text can be a key.
func (py *pyTypes) typedDict(name string, s *shape) {
	var text strings.Builder
	text.WriteString(name + " = TypedDict(" + quote(name) + ", {\n")
	for _, f := range s.fields {
		t := py.write(f.shape, name[:min(len(name), 60)]+pascalCase(f.name)).value()
		if !f.required {
			t = "NotRequired[" + t + "]"
		}
		for _, line := range textLines(f.doc) {
			text.WriteString(strings.TrimRight("    #: "+line, " ") + "\n") // after a bare #, "type: …" would be a directive to mypy
		}
		text.WriteString("    " + quote(f.name) + ": " + t + ",\n")
	}
	py.declarations = append(py.declarations, text.String()+"})")
}

func (py *pyTypes) declare(d *definition) pyType {
	if d.uses == 1 { // a cycle always has a member with two
		return py.write(d.shape, py.prefix+pascalCase(d.name))
	}
	if py.names[d] == "" {
		name := py.scope.claim(py.prefix + pascalCase(d.name))
		py.names[d], py.unfinished[d] = name, true
		if d.shape.kind == objectKind && !isDict(d.shape) {
			py.typedDict(name, d.shape)
		} else {
			// An alias may be part of a cycle, so it is a string, and whatever names it is quoted too.
			alias := name + ": TypeAlias = " + quote(py.write(d.shape, name+"Object").String())
			py.declarations = append(py.declarations, alias)
			return pyType{[]string{name}, true}
		}
		py.unfinished[d] = false
	}
	return pyType{[]string{py.names[d]}, py.unfinished[d]}
}
