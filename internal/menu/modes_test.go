package menu_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func listedNames(m *menu.Menu) (listed []string) {
	for _, tool := range m.List(wire.Tools).Get("tools").Items() {
		listed = append(listed, tool.Get("name").Text())
	}
	return listed
}

func TestEachModeListsItsOwnToolsAndThePinned(t *testing.T) {
	cfg := parse(t, `
servers: {a: {command: x}}
mode: search
pinned: [a-r*]
profiles: {p: {mode: code, pinned: [a-write]}, none: {pinned: []}, same: {}}`)
	for view, want := range map[menu.View]string{
		{}:                      "[search_tools browse_tools call_read_tool call_tool a-read]",
		{Profile: "same"}:       "[search_tools browse_tools call_read_tool call_tool a-read]",
		{Profile: "none"}:       "[search_tools browse_tools call_read_tool call_tool]",
		{Profile: "p"}:          "[search_tools browse_tools run_code a-write]",
		{Mode: config.ModeList}: "[a-read a-write]",
	} {
		m := menu.Build([]*menu.Catalog{named("a", "read", "write")}, cfg, view)
		expect(t, listedNames(m), want)
		expect(t, names(m), "[a-read a-write]")
	}
}

func TestNoToolTakesAProvidedNameOrAWorkflows(t *testing.T) {
	cfg := parse(t, `
servers: {a: {command: x, prefix: "", tools: {x: {name: browse_tools}}}}
workflows: {job: {description: D, script: return 1}, call_tool: {description: D, script: return 1}}`)
	catalogs := []*menu.Catalog{named("a", "search_tools", "job", "x")}
	if m := menu.Build(catalogs, cfg, menu.View{}); m.Tool("search_tools") == nil || m.Tool("job").Workflow == nil {
		t.Errorf("in list mode the tools are %v", names(m))
	}
	m := menu.Build(catalogs, cfg, menu.View{Mode: config.ModeSearch})
	expect(t, len(m.Tools), "5")
	for _, provided := range m.Provided {
		if m.Tool(provided.Name) != nil {
			t.Errorf("%s is offered twice", provided.Name)
		}
	}
}

func TestAToolSitsInTheDeepestFirstGroupThatClaimsIt(t *testing.T) {
	cfg := parse(t, `
servers: {a: {command: x}, b: {command: x}, c/d: {command: x, prefix: c-}}
pinned: [a-raed]
workflows: {job: {description: D, script: return 1}}
groups:
  one: {servers: [a], groups: {reads: {tools: ["*-read"]}, empty: {tools: [nothing]}}}
  two: {tools: [a-write, job]}
  b: {description: The rest of b.}`)
	m := build(cfg, named("a", "read", "write"), named("b", "read", "write"), named("c/d", "x"))
	var homes []string
	for _, tool := range m.Tools {
		homes = append(homes, tool.Group)
	}
	expect(t, homes, "[one/reads one one/reads b c_d two]")
	expect(t, []any{m.Group("one").Count, m.Group("b").Description, m.Group("one/empty") == nil, m.Group("").Count}, "[3 The rest of b. true 6]")
	expect(t, []string{m.Warnings[0].Message, m.Warnings[1].Message},
		`[groups.one.groups.empty.tools: "nothing" matches no offered name pinned: "a-raed" matches no offered name; did you mean "a-read"?]`)
}

func TestTheOutlineOfGroupsFitsAnyNumber(t *testing.T) {
	for _, count := range []int{0, 1, 12, 40, 150, 1000} {
		var yaml strings.Builder
		var tools []string
		for i := range count {
			tools = append(tools, fmt.Sprint("t", i))
			fmt.Fprintf(&yaml, "  group%d: {description: %s, tools: [a-t%d]}\n", i, strings.Repeat("é", 300), i)
		}
		m := build(parse(t, "servers: {a: {command: x}}\nmode: search\ngroups:\n"+yaml.String()), named("a", tools...))
		text := m.ProvidedTool(menu.SearchTools).Definition.Get("description").Text()
		allNamed := count == 0 || strings.Contains(text, fmt.Sprint("group", count-1))
		if len(text) > 2000 || !utf8.ValidString(text) || allNamed != (count < 1000) {
			t.Errorf("%d groups give %d bytes: %s", count, len(text), text)
		}
	}
}

func FuzzInnerCall(f *testing.F) {
	for _, seed := range []string{`{"name":"a"}`, `{"name":"a","arguments":"{\n\"x\":1}"}`, `{"name":"a","arguments":"null"}`, `{"name":"a","x":1}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		arguments, err := wire.Validate(data)
		if err != nil {
			return
		}
		name, inner, err := menu.InnerCall(arguments.Compact())
		if err != nil || inner == nil {
			return
		}
		if _, err := wire.Validate(inner); err != nil || name == "" || !inner.IsObject() || strings.ContainsAny(string(inner), "\r\n") {
			t.Errorf("%s gave %q, %s", data, name, inner)
		}
	})
}
