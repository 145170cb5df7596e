package sdkgen

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed runtime/runtime.py
var pythonRuntime string

const (
	pythonKeywords = "False None True and as assert async await break class continue def del elif else except finally " +
		"for from global if import in is lambda nonlocal not or pass raise return try while with yield"
	// pythonGlobals are the names that a generated module relies on.
	pythonGlobals = "Any Literal NotRequired TypeAlias TypedDict _runtime bool dict float int list str"
)

const pythonPackage = `"""Typed wrappers for MCP tools: one module for each group. See AGENTS.md."""

from ._runtime import UNSET, ToolError, call, call_raw, close

__all__ = ["UNSET", "ToolError", "call", "call_raw", "close"]
`

func pythonFiles(modules []module, options Options) []File {
	header := "# " + notice + "\n"
	files := []File{
		{"__init__.py", header + pythonPackage},
		{"_runtime.py", header + withCommand(pythonRuntime, options.Command)},
	}
	for _, m := range modules {
		files = append(files, File{m.name + ".py", header + pythonModule(m)})
	}
	return files
}

func pythonModule(m module) string {
	var body strings.Builder
	types := newScope(pythonKeywords, pythonGlobals)
	for _, f := range m.functions {
		types.taken[f.name] = true
	}
	for _, f := range m.functions {
		body.WriteString(pythonFunction(f, types))
	}
	// On one line, so that none of it starts a line, where mypy looks for settings.
	head := docstring(oneLine("Tools of "+m.group.Path+". "+m.group.Description, 1000), "") + "\n"
	code := body.String()
	used := slices.DeleteFunc(strings.Fields("Any Literal NotRequired TypeAlias TypedDict"), func(name string) bool {
		return !strings.Contains(code, name)
	})
	if len(used) > 0 {
		head += "from typing import " + strings.Join(used, ", ") + "\n\n"
	}
	return head + "from . import _runtime\n" + code
}

func pythonFunction(f function, types *scope) string {
	py := &pyTypes{prefix: pascalCase(f.name), scope: types, names: map[*definition]string{}, unfinished: map[*definition]bool{}}
	output := readOutput(f.tool)
	parameters, arguments, docs := py.parameters(readInput(f.tool))
	result, call := "Any", "call"
	if output != nil && output.resolved().kind != nullKind { // mypy lets a function for None return nothing
		result, call = py.result(output).value(), "typed_call"
	}
	code := fmt.Sprintf("def %s(%s) -> %s:\n%s    return _runtime.%s(%s%s)\n",
		f.name, parameters, result, docstring(toolDoc(f.tool, output == nil)+docs, "    "), call, quote(f.tool.Name), arguments)
	return "\n\n" + strings.Join(append(py.declarations, code), "\n\n\n")
}

func (py *pyTypes) result(output *shape) pyType {
	closed := *output
	if len(closed.fields) > 0 {
		closed.rest = nil // a reader gains more from the listed keys than from the others
	}
	return py.write(&closed, py.prefix+"Result")
}

// parameters gives a function's parameter list, the rest of its call, and their documentation.
func (py *pyTypes) parameters(input *shape) (parameters, arguments, docs string) {
	if input.kind != objectKind { // one of several sets of arguments
		return "arguments: " + py.write(input, py.prefix+"Args").value(), ", arguments", ""
	}
	locals := newScope(pythonKeywords, "_runtime")
	var declared, passed, described []string
	for i, name := range parameterNames(input.fields, locals) {
		f := input.fields[i]
		t, value, fallback := py.write(f.shape, py.prefix+pascalCase(f.name)), name, ""
		switch {
		case f.required:
		case f.shape.mayBeNull():
			t.options, fallback = append(t.options, "_runtime.Unset"), " = _runtime.UNSET"
		default:
			t.options, fallback, value = append(t.options, "None"), " = None", "_runtime.optional("+name+")"
		}
		declared = append(declared, "    "+name+": "+t.value()+fallback+",\n")
		passed = append(passed, "        "+quote(f.name)+": "+value+",\n")
		if f.doc != "" {
			described = append(described, "\n    "+name+": "+strings.Join(textLines(f.doc), "\n        "))
		}
	}
	parameters, arguments, docs = strings.Join(declared, ""), strings.Join(passed, ""), strings.Join(described, "")
	if parameters != "" {
		parameters = "    *,\n" + parameters
	}
	if input.rest != nil {
		name := locals.claim("others")
		parameters += "    **" + name + ": " + py.write(input.rest, py.prefix+"Value").value() + ",\n"
		arguments += "        **" + name + ",\n"
	}
	if docs != "" {
		docs = "\n\nArgs:" + docs
	}
	if parameters == "" {
		return "", "", ""
	}
	return "\n" + parameters, ", {\n" + arguments + "    }", docs
}

// parameterNames keeps each name that Python allows, and only then finds names for the rest.
func parameterNames(fields []field, locals *scope) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		// Two underscores in front would make it positional.
		if isIdentifier(f.name) && !strings.HasPrefix(f.name, "__") && locals.isFree(f.name) {
			names[i] = locals.claim(f.name)
		}
	}
	for i, f := range fields {
		if names[i] == "" {
			names[i] = locals.claim(cmp.Or(snakeCase(f.name), "argument"))
		}
	}
	return names
}

func docstring(text, indent string) string {
	lines := textLines(strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`).Replace(text))
	if len(lines) == 1 && !strings.HasSuffix(lines[0], `"`) {
		return indent + `"""` + lines[0] + `"""` + "\n"
	}
	rest := each(lines[1:], func(line string) string { return strings.TrimRight(indent+line, " ") + "\n" })
	return indent + `"""` + lines[0] + "\n" + strings.Join(rest, "") + indent + `"""` + "\n"
}
