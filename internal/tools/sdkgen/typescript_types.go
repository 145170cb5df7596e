package sdkgen

import (
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/menu"
)

// Signature gives a tool's call as a script writes it, in TypeScript with no
// comments: tools["name"](args: {…}): Promise<…>. Types that are used twice come first.
func Signature(tool *menu.Tool) string {
	ts := &tsTypes{compact: true, scope: newScope(tsTypeWords), names: map[*definition]string{}}
	input, result := readInput(tool), "string"
	var parameter string
	switch {
	case !input.needsNothing():
		parameter = "args: " + ts.write(input, "")
	case len(input.fields) > 0 || input.rest != nil:
		parameter = "args?: " + ts.write(input, "")
	}
	if output := readOutput(tool); output != nil {
		result = ts.write(output, "")
	}
	call := fmt.Sprintf("tools[%s](%s): Promise<%s>", quote(tool.Name), parameter, result)
	return strings.Join(append(ts.declarations, call), "\n")
}

// tsTypeWords are the built-in types that generated code relies on.
const tsTypeWords = "Promise Record Array Object String Number Boolean Function Symbol"

// tsTypes writes shapes as TypeScript, and gathers the declarations that they need.
type tsTypes struct {
	compact      bool
	prefix       string // of a declared type's name
	scope        *scope
	names        map[*definition]string
	declarations []string
}

func (ts *tsTypes) write(s *shape, indent string) string {
	return strings.Join(ts.alternatives(s, indent), " | ")
}

func (ts *tsTypes) alternatives(s *shape, indent string) []string {
	switch {
	case s.kind == longKind:
		return []string{"number", "bigint"}
	case s.kind == refKind && s.target.uses == 1: // a cycle always has a member with two
		return ts.alternatives(s.target.shape, indent)
	case s.kind != unionKind:
		return []string{ts.single(s, indent)}
	}
	var all []string
	for _, member := range s.members {
		all = append(all, ts.alternatives(member, indent)...)
	}
	return nullLast(distinct(all), "null")
}

func (ts *tsTypes) single(s *shape, indent string) string {
	switch s.kind {
	case nullKind:
		return "null"
	case boolKind:
		return "boolean"
	case intKind, numberKind:
		return "number"
	case stringKind:
		return "string"
	case literalKind:
		if s.literal.IsString() {
			return quote(s.literal.Text())
		}
		return string(s.literal)
	case arrayKind:
		items := ts.alternatives(s.rest, indent)
		if len(items) > 1 {
			return "(" + strings.Join(items, " | ") + ")[]"
		}
		return items[0] + "[]"
	case tupleKind:
		return "[" + strings.Join(each(s.members, func(m *shape) string { return ts.write(m, indent) }), ", ") + "]"
	case objectKind:
		return ts.object(s, indent)
	case refKind:
		return ts.declare(s.target)
	}
	return "unknown"
}

func (ts *tsTypes) object(s *shape, indent string) string {
	switch {
	case len(s.fields) == 0 && s.rest == nil:
		return "Record<string, never>"
	case len(s.fields) == 0: // Record could not refer to the type that it is part of
		return "{ [key: string]: " + ts.write(s.rest, indent) + " }"
	}
	inner := indent + "  "
	var members []string
	for _, f := range s.fields {
		member := f.name
		if !isIdentifier(member) {
			member = quote(member)
		}
		if !f.required {
			member += "?"
		}
		member += ": " + ts.write(f.shape, inner)
		if !ts.compact {
			member = tsComment(f.doc, inner) + inner + member
		}
		members = append(members, member)
	}
	const others = "[key: string]: unknown" // it has to cover the listed ones too
	switch {
	case s.rest != nil && ts.compact:
		members = append(members, others)
	case s.rest != nil:
		members = append(members, inner+others)
	}
	if ts.compact {
		return "{ " + strings.Join(members, "; ") + " }"
	}
	return "{\n" + strings.Join(members, ";\n") + ";\n" + indent + "}"
}

func (ts *tsTypes) declare(d *definition) string {
	if ts.names[d] == "" {
		ts.names[d] = ts.scope.claim(ts.prefix + pascalCase(d.name))
		ts.alias(ts.names[d], d.shape)
	}
	return ts.names[d]
}

func (ts *tsTypes) alias(name string, s *shape) {
	text := "type " + name + " = " + ts.write(s, "") + ";"
	ts.declarations = append(ts.declarations, text)
}

// tsComment keeps text from ending the comment, or holding a directive to the compiler.
func tsComment(text, indent string) string {
	lines := textLines(strings.NewReplacer("*/", `*\/`, "@ts-", `@ts\-`).Replace(text))
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return indent + "/** " + lines[0] + " */\n"
	}
	starred := each(lines, func(line string) string { return strings.TrimRight(indent+" * "+line, " ") + "\n" })
	return indent + "/**\n" + strings.Join(starred, "") + indent + " */\n"
}
