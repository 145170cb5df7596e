package sdkgen

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

//go:embed runtime/runtime.ts
var tsRuntime string

// tsKeywords cannot name a function in a module. The last is the module's one import.
const tsKeywords = "arguments await break case catch class const continue debugger default delete do else enum eval " +
	"export extends false finally for function if implements import in instanceof interface let new null package " +
	"private protected public return static super switch then this throw true try typeof undefined var void while with yield " +
	"require exports runtime"

const packageFile = "package.json"

// tsFiles has the runtime twice. An import of runtime.js means runtime.ts to a
// compiler, but Node.js, which runs TypeScript as it is, loads the very file that is named.
func tsFiles(modules []module, options Options) []File {
	header, runtime := "// "+notice+"\n", withCommand(tsRuntime, options.Command)
	stripped := api.Transform(runtime, api.TransformOptions{Loader: api.LoaderTS})
	files := []File{
		{"runtime.ts", header + runtime},
		{"runtime.js", header + string(stripped.Code)},
		{packageFile, `{ "private": true, "type": "module" }` + "\n"},
	}
	for _, m := range modules {
		files = append(files, File{m.name + ".ts", header + tsModule(m)})
	}
	return files
}

func tsModule(m module) string {
	var out strings.Builder
	out.WriteString(tsComment("Tools of "+m.group.Path+". "+m.group.Description, ""))
	out.WriteString("import * as runtime from \"./runtime.js\";\n")
	types := newScope(tsTypeWords)
	for _, f := range m.functions {
		out.WriteString("\n" + tsFunction(f, types))
	}
	return out.String()
}

func tsFunction(f function, types *scope) string {
	ts := &tsTypes{prefix: pascalCase(f.name), scope: types, names: map[*definition]string{}}
	named := func(suffix string, s *shape) string {
		name := types.claim(ts.prefix + suffix)
		ts.alias(name, s)
		return name
	}
	input, output := readInput(f.tool), readOutput(f.tool)
	parameter, result := "args: Record<string, never> = {}", "any"
	if !input.needsNothing() {
		parameter = "args: " + named("Args", input)
	} else if len(input.fields) > 0 || input.rest != nil {
		parameter = "args: " + named("Args", input) + " = {}"
	}
	if output != nil {
		result = named("Result", output)
	}
	code := fmt.Sprintf("%sexport function %s(%s): Promise<%s> {\n  return runtime.call(%s, args);\n}\n",
		tsComment(toolDoc(f.tool, output == nil), ""), f.name, parameter, result, quote(f.tool.Name))
	return code + strings.Join(each(ts.declarations, func(declaration string) string { return "\nexport " + declaration + "\n" }), "")
}
