package codemode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func structured(value wire.Value) wire.Value {
	return wire.EmptyObject.With("structuredContent", value)
}

// script has tools that answer at once, and all the time that a busy machine needs.
func script(code string) Script {
	return Script{
		Code: code, Limits: Limits{Time: 2 * time.Minute},
		Tools: []string{"echo", "notes-read", "fails", "refused", "panics", "mixed", "raw", "__proto__"},
		Call: func(_ context.Context, name string, arguments wire.Value) (wire.Value, error) {
			switch name {
			case "notes-read":
				return wire.Value("{\"content\": [{\"type\":\"text\",\"text\":\"one\"},\n{\"type\":\"text\",\"text\":\"two\"}]}"), nil
			case "mixed":
				return wire.Value(`{"content":[{"type":"image","mimeType":"image/png","data":"AA=="},{"type":"resource","resource":{"uri":"a:b","text":"inside"}},{"type":"resource_link","uri":"a:c"}]}`), nil
			case "raw":
				return wire.EmptyObject.With("content", wire.Array(wire.TextBlock(string(arguments)))), nil
			case "fails":
				return wire.ErrorResult("no such note"), nil
			case "refused":
				return nil, errors.New("the user declined it")
			case "panics":
				panic("a bug")
			}
			return structured(arguments), nil
		},
	}
}

func TestResults(t *testing.T) {
	for code, want := range map[string]string{
		``:                     `null`,
		`return 1 // the last`: `1`,
		"```ts\nreturn 2\n```": `2`,
		`interface N {n: number}; enum E {A = 3}; const x = {n: E.A} as N; return x satisfies N`:           `{"n":3}`,
		`return await tools["notes-read"]()`:                                                               `"one\ntwo"`,
		`return await tools.mixed({})`:                                                                     `"[image image/png]\ninside\n[resource_link a:c]"`,
		`return await Promise.all([1, 2].map(n => tools.echo({n})))`:                                       `[{"n":1},{"n":2}]`,
		`try { await tools.fails() } catch (e) { return [e.name, e.tool, e.message] }`:                     `["ToolError","fails","fails: no such note"]`,
		`return (await Promise.allSettled([tools.refused(), tools.echo()])).map(r => r.status)`:            `["rejected","fulfilled"]`,
		`const args = 1, tools = 2; return args + tools`:                                                   `3`,
		`return ["echo" in tools, "nope" in tools, Object.keys(tools).length]`:                             `[true,false,8]`,
		`return await tools["__proto__"]({a: 1})`:                                                          `{"a":1}`,
		`return {m: new Map([["a", 1]]), s: new Set([1]), e: new Error("x")}`:                              `{"m":{"a":1},"s":[1],"e":"Error: x"}`,
		`return await tools.echo({s: "é😀\0\ud83d"})`:                                                       `{"s":"é😀\u0000\ud83d"}`,
		`return [typeof host, typeof fetch, typeof require, typeof std, typeof os, typeof process].join()`: `"undefined,undefined,undefined,undefined,undefined,undefined"`,

		`return await tools.echo({id: 1234567890123456789, less: -9007199254740993})`:    `{"id":1234567890123456789,"less":-9007199254740993}`,
		`return JSON.parse(await tools.raw({id: 1234567890123456789n})).id + 1n`:         `1234567890123456790`,
		`return JSON.stringify({"😀": "1234567890123456789", n: 1234567890123456789})`:    `"{\"😀\":\"1234567890123456789\",\"n\":1234567890123456789}"`,
		`return [0.1234567890123456, 1234567890123456.5, 1e30, typeof 9007199254740991]`: `[0.1234567890123456,1234567890123456.5,1e+30,"number"]`,
	} {
		got, err := Run(t.Context(), script(code))
		if err != nil || string(got.Result) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", code, got.Result, err, want)
		}
	}
}

func TestAScriptMayAwaitOverAMillionTimes(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	got, err := Run(t.Context(), script(`for (let i = 0; i < 1100000; i++) await 0; return "done"`))
	if err != nil || string(got.Result) != `"done"` {
		t.Errorf("got %s, %v", got.Result, err)
	}
}

func TestErrors(t *testing.T) {
	const types = "interface A {\n  a: string\n}\n\n" // four lines that the compiler drops
	wantErrors(t, map[string]string{
		types + "const a = null as any\nreturn a.b":                        "line 6: TypeError: cannot read property 'b' of null\n  6 | return a.b",
		types + "function f() {\r\n  throw new Error('no')\r\n}\nf()":      "line 6: Error: no",
		types + "await tools.echo()\nawait tools.fails({})":                "line 6: ToolError: fails: no such note",
		types + "await Promise.all([\ntools.echo(),\ntools.refused(),\n])": "line 7: ToolError: refused: the user declined it",
		types + "JSON.parse('{')":                                          "line 5: SyntaxError",
		types + "const = 1":                                                "line 5: SyntaxError: Expected identifier",
		"```js\nnope()\n```":                                               "line 2: ReferenceError",
		"if (true) {\n":                                                    "line 1: SyntaxError: the script ends too early",
		"\nreturn /(/":                                                     "line 2: SyntaxError",
		`await tools.notes_read()`:                                         `line 1: ToolError: notes_read: there is no such tool; did you mean "notes-read"?`,
		`await tools.echo("text")`:                                         "its arguments must be one object",
		`await tools.panics()`:                                             "internal error: a bug",
		`await tools.echo({id: 2 ** 60})`:                                  "line 1: RangeError: 1152921504606847000 is beyond 2^53",
		`return 1234567890123456789 + 1`:                                   "is a BigInt here",
		`return {a: tools.echo()}`:                                         "a Promise is not data",
		`return () => 1`:                                                   "returned a function",
		`const a = {}; a.a = a; return a`:                                  "circular",
		`throw {code: 7}`:                                                  `{"code":7}`,
		`await new Promise(() => {})`:                                      "nothing will ever settle",
		`let a = []; for (let i = 0; i < 995; i++) a = [a]; return a`:      "result cannot be sent",
		`return "x".repeat(70000)`:                                         "its result of 70002 bytes is over the limit of 64 KiB",
		`for (;;) try { await tools.echo() } catch {}`:                     "line 1: RangeError: the script was stopped at its limit of 100 tool calls",
		strings.Repeat(" ", maxCode+1):                                     "the limit is 1 MiB",

		`fetch("x")`:            "no network, files or modules",
		`require("fs")`:         "no network, files or modules",
		`std.open("x")`:         "no network, files or modules",
		`os.exec([])`:           "no network, files or modules",
		`await import("os")`:    "no network, files or modules",
		`import fs from "fs"`:   "no network, files or modules",
		`export default 1`:      "write only the body",
		`setTimeout(() => {})`:  "no timers",
		`new Intl.NumberFormat`: "format with toFixed",
	})
}

func TestRunningOutOfMemoryOrStack(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	wantErrors(t, map[string]string{
		`const a = []; for (;;) a.push({n: a.length})`:                "ran out of memory, at its limit of 16 MiB",
		`globalThis.a = null; for (;;) a = {a}`:                       "ran out of memory",
		`const a = []; for (;;) a.push(new Array(1e5).fill(1))`:       "ran out of memory",
		`new Uint8Array(2 ** 31 - 1)`:                                 "ran out of memory",
		`let s = "x"; for (;;) s += s`:                                "ran out of memory",
		"\nconst f = () => f() + 1; f()":                              "line 2: stack overflow",
		"return " + strings.Repeat("[", 900_000):                      "nested very deeply",
		`let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a`: "stack overflow",
		`JSON.parse("[".repeat(5e6))`:                                 "stack overflow",
	})
}

// wantErrors runs each script, and looks for the text in its error.
func wantErrors(t *testing.T, scripts map[string]string) {
	t.Helper()
	for code, want := range scripts {
		s := script(code)
		s.Limits.Memory = 16 << 20
		got, err := Run(t.Context(), s)
		if err == nil || !strings.Contains(err.Error(), want) || got.Result != nil {
			t.Errorf("%.200s\n got %.200s, %.400v\nwant an error with %q", code, got.Result, err, want)
		}
	}
}

func TestTheCompilerIsHeldToAMemoryLimit(t *testing.T) {
	code := `enum E { A0 = "xxxxxxxx"`
	for i := range 25 {
		code += fmt.Sprintf(", A%d = A%d + A%d", i+1, i, i)
	}
	if _, err := Run(t.Context(), script(code+"}")); err == nil || !strings.Contains(err.Error(), "ran out of memory") {
		t.Errorf("got %.200v", err)
	}
}

func TestEndlessScriptsAreKilled(t *testing.T) {
	var all sync.WaitGroup
	for _, code := range []string{
		`for (;;) {}`,
		`for (;;) try { for (;;) {} } catch {}`,
		`for (;;) await 0`,
		`/(a+)+$/.test("a".repeat(60) + "b")`,
		`Array.prototype.indexOf.call({length: 2 ** 40}, 1)`,
		`new Array(2 ** 32 - 1).join("")`,
		`"a".repeat(4e6).indexOf("a".repeat(2e6) + "b")`,
	} {
		all.Go(func() {
			s := script(code)
			s.Limits.Time = time.Second
			if _, err := Run(t.Context(), s); err == nil || !strings.Contains(err.Error(), "time limit of 1s while it was computing") {
				t.Errorf("%s: got %v", code, err)
			}
		})
	}
	if got, err := Run(t.Context(), script(`return await tools.echo({a: 1})`)); string(got.Result) != `{"a":1}` {
		t.Errorf("a script beside them gave %s, %v", got.Result, err)
	}
	all.Wait()
}

func TestLogsAndArgs(t *testing.T) {
	s := script(`console.log("a", 1, args, [undefined], null); console.error(new Error("b")); throw new Error("c")`)
	s.Args = wire.Value("{\n\"id\": 1234567890123456789}")
	got, err := Run(t.Context(), s)
	if want := []string{`a 1 {"id":1234567890123456789} [null] null`, "Error: b"}; err == nil || !slices.Equal(got.Logs, want) {
		t.Errorf("got %q, %v", got.Logs, err)
	}
	for code, want := range map[string]string{
		`for (let i = 0; i < 1e5; i++) console.log(""); return 1`: "the logs stop here",
		`console.log("é".repeat(1e6))`:                            "é…\n[the logs stop here, at their limit of 1 KiB]",
		`return 2 ** 60`:                                          "may have been rounded",
		`tools.fails(); return 1`:                                 "did not wait for failed] fails: no such note",
	} {
		s := script(code)
		s.Limits.Output = 1 << 10
		got, err := Run(t.Context(), s)
		if logs := strings.Join(got.Logs, "\n"); err != nil || !strings.Contains(logs, want) || len(logs) > 1200 {
			t.Errorf("%s: got %.1300q, %v", code, logs, err)
		}
	}
}

func TestCallsRunAtOnceUpToTheLimit(t *testing.T) {
	s := script(`for (let n = 0; n < 9; n++) tools.echo({n})`) // not awaited, and made all the same
	s.Limits.Parallel = 3
	var started, running atomic.Int32
	full := make(chan struct{})
	s.Call = func(ctx context.Context, _ string, arguments wire.Value) (wire.Value, error) {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			t.Error("more than 3 calls at once")
		}
		if started.Add(1) == 3 {
			close(full)
		}
		select {
		case <-full:
		case <-ctx.Done():
		}
		return structured(arguments), nil
	}
	if _, err := Run(t.Context(), s); err != nil || started.Load() != 9 {
		t.Errorf("made %d calls: %v", started.Load(), err)
	}
}

func TestAResultTooLargeForMemoryIsThrown(t *testing.T) {
	s := script(`return await tools.echo().catch(e => e.message)`)
	s.Limits.Memory = 2 << 20
	s.Call = func(context.Context, string, wire.Value) (wire.Value, error) {
		return structured(wire.String(strings.Repeat("x", 1<<20))), nil
	}
	if got, err := Run(t.Context(), s); !strings.Contains(string(got.Result), "does not fit in the script's 2 MiB") {
		t.Errorf("got %s, %v", got.Result, err)
	}
}

func TestCancellingEndsTheCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, ended := script(`console.log("so far"); await tools.echo()`), false
	s.Call = func(ctx context.Context, _ string, _ wire.Value) (wire.Value, error) {
		cancel()
		<-ctx.Done()
		ended = true
		return nil, ctx.Err()
	}
	if got, err := Run(ctx, s); !errors.Is(err, context.Canceled) || !ended || len(got.Logs) != 1 {
		t.Errorf("got %q, %v; the call ended: %v", got.Logs, err, ended)
	}
}

func TestScriptsNestOnlySoDeep(t *testing.T) {
	s := script(`return await tools.echo()`)
	s.Call = func(ctx context.Context, _ string, _ wire.Value) (wire.Value, error) {
		got, err := Run(ctx, s)
		return structured(got.Result), err
	}
	if _, err := Run(t.Context(), s); err == nil || !strings.Contains(err.Error(), "only 4 deep") {
		t.Errorf("got %v", err)
	}
}

func TestSandboxesAreBounded(t *testing.T) {
	for range cap(slots()[0]) {
		release, err := takeSlot(t.Context(), 0, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		defer release()
	}
	s := script(`return 1`)
	s.Limits.Time = time.Millisecond
	if _, err := Run(t.Context(), s); err == nil || !strings.Contains(err.Error(), "16 others were still running") {
		t.Errorf("got %v", err)
	}
}

func TestSandboxHasNoEnvironmentAndEndsWithItsInput(t *testing.T) {
	box, err := startSandbox(1 << 20)
	if err != nil {
		t.Fatal(err)
	}
	defer box.kill()
	s := script(`console.log("busy"); for (;;) {}`)
	s.Limits = s.Limits.orDefaults()
	if err := send(box.stdin, newRun(t.Context(), s).startMessage()); err != nil {
		t.Fatal(err)
	}
	<-box.messages
	if runtime.GOOS == "linux" {
		if env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", box.cmd.Process.Pid)); err != nil || len(env) > 0 {
			t.Errorf("its environment has %d bytes, %v", len(env), err)
		}
	}
	_ = box.stdin.Close()
	if m, alive := <-box.messages; alive {
		t.Errorf("it went on to say %s", m)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, calls := range []int{0, 100} {
		b.Run(fmt.Sprint(calls, "calls"), func(b *testing.B) {
			s := script(fmt.Sprintf(`for (let n: number = 0; n < %d; n++) await tools.echo({n})`, calls))
			for b.Loop() {
				if _, err := Run(b.Context(), s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
