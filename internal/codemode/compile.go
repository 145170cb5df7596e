package codemode

import (
	"errors"
	"fmt"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/maitre-mcp/maitre/internal/wire"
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

// withBigInts marks each integer literal that a number would round as a BigInt.
// The source map tells literals from digits in strings and comments.
func (p *program) withBigInts(source string) string {
	if !hasLongNumber(source) {
		return source
	}
	starts := map[int][]int{}
	for _, m := range p.mappings {
		starts[m.sourceLine] = append(starts[m.sourceLine], m.sourceColumn)
	}
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		if hasLongNumber(line) {
			lines[i] = markBigInts(line, starts[i+1])
		}
	}
	return strings.Join(lines, "\n")
}

func hasLongNumber(text string) bool {
	run := 0
	for _, c := range []byte(text) {
		if run++; c != '_' && (c < '0' || c > '9') {
			run = 0
		} else if run >= len("9007199254740992") {
			return true
		}
	}
	return false
}

// markBigInts looks at the tokens that start at the given UTF-16 columns.
func markBigInts(line string, starts []int) string {
	slices.Sort(starts)
	var out strings.Builder
	column, copied := 0, 0
	for at, r := range line {
		if _, isToken := slices.BinarySearch(starts, column); isToken && at >= copied {
			if length := bigIntLength(line[at:]); length > 0 {
				out.WriteString(line[copied:at+length] + "n")
				copied = at + length
			}
		}
		column += utf16.RuneLen(r)
	}
	return out.String() + line[copied:]
}

// bigIntLength measures the integer that starts text, if a number would round it.
func bigIntLength(text string) int {
	unsigned := text
	if strings.HasPrefix(text, "-") { // the compiler makes one token of a sign and its number
		unsigned = strings.TrimLeft(text, "-( \t")
	}
	if unsigned == "" || unsigned[0] < '1' || unsigned[0] > '9' {
		return 0
	}
	rest := strings.TrimLeft(unsigned, "0123456789_")
	n, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSuffix(unsigned, rest), "_", ""), 10, 64)
	if err == nil && n < 1<<53 || rest != "" && strings.Contains(".eEn", rest[:1]) {
		return 0
	}
	return len(text) - len(rest)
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
			if metrics.Read(heap); heap[0].Value.Uint64() > uint64(limit)+compilerNeeds {
				exceeded()
			}
		}
	}()
	return func() { close(done) }
}
