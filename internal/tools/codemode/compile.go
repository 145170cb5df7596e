package codemode

import (
	"errors"
	"fmt"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A program is a script as the engine takes it, with the way back to its source.
type program struct {
	source   string
	code     string // an expression: an async function
	mappings []mapping
}

// compile strips a script's types.
func compile(source string) (*program, error) {
	// These are all the line ends that JavaScript knows, but for two that are rarely meant as such.
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	p := &program{source: source}
	source = withoutFence(source)
	if err := p.transform(source); err != nil {
		return nil, err
	}
	if exact := p.withBigInts(source); exact != source {
		return p, p.transform(exact)
	}
	return p, nil
}

// withoutFence drops the Markdown fence that models tend to put round code, and keeps its lines.
func withoutFence(source string) string {
	body, closed := strings.CutSuffix(strings.TrimRight(source, " \t\n"), "\n```")
	before, rest, opened := strings.Cut(body, "```")
	if !closed || !opened || strings.TrimSpace(before) != "" {
		return source
	}
	_, rest, _ = strings.Cut(rest, "\n")
	return before + "\n" + rest
}

func (p *program) transform(source string) error {
	// The opening has a line to itself, so that counting from 0 gives the user's line numbers.
	out := api.Transform("(async function () {\n"+source+"\n})", api.TransformOptions{
		Loader: api.LoaderTS, Target: api.ES2023, LogLevel: api.LogLevelSilent,
		Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude,
	})
	if len(out.Errors) > 0 {
		return p.syntaxError(out.Errors[0])
	}
	p.code, p.mappings = string(out.Code), decodeMappings(wire.Value(out.Map).Get("mappings").Text())
	return nil
}

func (p *program) syntaxError(fault api.Message) error {
	text := "SyntaxError: " + cut(fault.Text, maxErrorText)
	if fault.Location == nil {
		return errors.New(text)
	}
	line, last := fault.Location.Line-1, strings.Count(strings.TrimRight(p.source, " \t\n"), "\n")+1
	switch start := strings.TrimSpace(fault.Location.LineText); {
	case line > strings.Count(p.source, "\n")+1:
		text = "SyntaxError: the script ends too early, or its brackets or quotes do not pair up"
	case strings.HasPrefix(start, "import "):
		text += "; " + onlyTools
	case strings.HasPrefix(start, "export "):
		text += "; write only the body of an async function, and return the result"
	}
	return p.errorAt(min(line, last), text)
}

// errorAt shows the line of the source, if it is one.
func (p *program) errorAt(line int, text string) error {
	lines := strings.Split(p.source, "\n")
	if line < 1 || line > len(lines) {
		return errors.New(text)
	}
	return fmt.Errorf("line %d: %s\n  %d | %s", line, text, line, cut(strings.TrimSpace(lines[line-1]), 200))
}

// watchHeap calls exceeded if Go's heap grows far past limit. The engine's cap does
// not cover the compiler, which works out the values of an enum, however large.
func watchHeap(limit int64, exceeded func()) (stop func()) {
	const compilerNeeds = 128 << 20 // for the longest script
	done := make(chan struct{})
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
			metrics.Read(heap)
			if heap[0].Value.Uint64() > uint64(limit)+compilerNeeds {
				exceeded()
			}
		}
	}()
	return func() { close(done) }
}
