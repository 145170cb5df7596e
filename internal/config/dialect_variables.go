package config

import (
	"path/filepath"
	"runtime"
	"strings"
)

// translateVariables respells the variables of an entry, and expands none from the environment.
func (t *translator) translateVariables(entry *node, path string) {
	for _, key := range []string{"command", "args", "env", "env_file", "cwd", "url", "headers"} {
		value := entry.get(key)
		for _, n := range append([]*node{value}, value.children()...) {
			if n.is(textKind) {
				n.text = t.respell(n, entry, below(path, key))
			}
		}
	}
}

func (t *translator) respell(n, entry *node, path string) string {
	text := n.text
	switch t.client {
	case codex, zed: // they have no variables
		return EscapeText(text)
	case gemini:
		text = bracedVariables(text, runtime.GOOS == "windows")
	default:
	}
	return replaceVariables(text, "$${", func(body string) string {
		switch body {
		case "workspaceFolder", "workspaceRoot":
			return EscapeText(t.workspace)
		case "workspaceFolderBasename":
			return EscapeText(filepath.Base(t.workspace))
		case "userHome":
			return "${HOME}"
		case "pathSeparator", "/":
			return string(filepath.Separator)
		}
		body = strings.TrimPrefix(body, "env:")
		name, _, _ := strings.Cut(body, ":-")
		switch source, _, _ := strings.Cut(body, ":"); {
		case isVariableName(name) || source == "file":
			return "${" + body + "}"
		case source == "input" || source == "command" || source == "config":
			markUnusable(entry, n.at, path, "only VS Code can fill in %q; write ${env:NAME} in its place and set that variable", "${"+body+"}")
		}
		return EscapeText("${" + body + "}") // a shell's own, say
	})
}

// bracedVariables turns Gemini's $NAME, and on Windows its %NAME%, into ${NAME}.
func bracedVariables(text string, percents bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		rest := text[i+1:]
		name := ""
		if text[i] == '$' && (i == 0 || text[i-1] != '$') || text[i] == '%' && percents {
			name = rest[:nameLength(rest)]
		}
		if name == "" || text[i] == '%' && !strings.HasPrefix(rest[len(name):], "%") {
			out.WriteByte(text[i])
			continue
		}
		if text[i] == '%' {
			i++
		}
		i += len(name)
		out.WriteString("${" + name + "}")
	}
	return out.String()
}
