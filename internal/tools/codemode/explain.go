package codemode

import (
	"errors"
	"fmt"
	"strings"

	"modernc.org/quickjs"
)

// maxErrorText leaves room for a tool's error that holds its schema.
const maxErrorText = 8 << 10

const onlyTools = `a script has no network, files or modules, and reaches out only through tools["name"]({…})`

// explain describes an exception that the prelude had no chance to catch.
func (e *engine) explain(err error) error {
	if thrown, ok := errors.AsType[*quickjs.Error](err); ok {
		return e.describe(thrown.Error(), thrown.Stack)
	}
	return fmt.Errorf("the sandbox failed: %w", err)
}

// describe puts what was thrown at its line of the user's code, with the way out.
func (e *engine) describe(thrown, stack string) error {
	text := cut(thrown, maxErrorText)
	// With no room left for an error, the engine throws null.
	noRoom := (thrown == "null" || thrown == "") && !strings.Contains(e.program.source, "throw null")
	switch {
	case noRoom, strings.HasPrefix(thrown, "InternalError: out of memory"), strings.HasPrefix(thrown, "InternalError: string too long"):
		text = e.outOfMemory().Error()
	case strings.HasSuffix(thrown, "Error: stack overflow"):
		text = "stack overflow: calls or data are nested too deeply; look for endless recursion, or use a loop"
	default:
		if advice := advise(thrown); advice != "" {
			text += "; " + advice
		}
	}
	return e.program.errorAt(e.userLine(stack), text)
}

func (e *engine) outOfMemory() error {
	return fmt.Errorf("the script ran out of memory, at its limit of %s; keep less data at once", size(e.memory))
}

func advise(thrown string) string {
	switch missing, _ := strings.CutPrefix(thrown, "ReferenceError: "); {
	case strings.HasPrefix(missing, "could not load module"):
		return onlyTools
	case strings.HasPrefix(thrown, "TypeError: ") && strings.Contains(strings.ToLower(thrown), "bigint"):
		return "an integer beyond 2^53 is a BigInt here, so that it stays exact: use BigInt(x) or Number(x) to mix the two"
	case strings.HasSuffix(missing, " is not defined"):
		return adviseMissing(strings.Trim(strings.TrimSuffix(missing, " is not defined"), "'"))
	}
	return ""
}

func adviseMissing(name string) string {
	switch name {
	case "fetch", "XMLHttpRequest", "WebSocket", "require", "__require", "module", "process", "std", "os", "fs", "Deno", "Bun", "window", "document":
		return onlyTools
	case "setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval":
		return "a script has no timers, and can wait only for a tool"
	case "Intl":
		return "format with toFixed, toISOString and the like"
	case "Buffer", "URL", "URLSearchParams", "TextEncoder", "TextDecoder", "atob", "btoa", "crypto", "structuredClone":
		return "a script has the JavaScript language, without the additions of Node.js and browsers"
	}
	return ""
}

// userLine finds the innermost frame of a stack trace that is in the user's code, or 0.
func (e *engine) userLine(stack string) int {
	for frame := range strings.Lines(stack) {
		var line, column int
		_, place, _ := strings.Cut(frame, "<eval>:")
		if n, _ := fmt.Sscanf(place, "%d:%d", &line, &column); n > 0 && line > preludeLines() {
			if found := e.program.sourceLine(line-preludeLines(), column); found > 0 {
				return found
			}
		}
	}
	return 0
}
