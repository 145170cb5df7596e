package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

const searchList = "search_tools browse_tools call_read_tool call_tool"

func found(t *testing.T, c *rawclient.Client, query string) []string {
	t.Helper()
	return field(succeeds(t, c.CallTool("search_tools", rpc.F(`{"query":%s}`, rpc.Quote(query)))).Get("structuredContent", "tools"), "name")
}

func browse(t *testing.T, c *rawclient.Client, arguments rpc.JSON) rpc.JSON {
	t.Helper()
	return succeeds(t, c.CallTool("browse_tools", arguments)).Get("structuredContent")
}

func TestFault8_4_ANewToolIsReachedWithoutANewList(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		r.set("mode: search")
		r.set("pinned: [s-pin*]")
		s := r.add("s", legacyStdio)
		c := r.connect(front)
		equal(t, "the first list", toolNames(t, c), searchList)
		if front.Revision == modern {
			listen(t, c, `{"toolsListChanged":true}`)
		}
		before := len(c.Received(toolsChanged))
		announce(t, s, toolsChanged, "")
		announce(t, s.Tool("added", fixture.Echo), toolsChanged, "")
		eventually(t, "the tool is found", func() bool { return slices.Contains(found(t, c, "added"), "s-added") })
		equal(t, "result", byCallTool.call(c, "s-added", `{"n":1}`).Text(), `{"n":1}`)
		equal(t, "changes announced of a list that is the same", len(c.Received(toolsChanged)), before)

		announce(t, s.Tool("pinned", fixture.Echo), toolsChanged, "")
		eventually(t, "the client is told of a pinned tool", func() bool { return len(c.Received(toolsChanged)) > before })
		equal(t, "the list", toolNames(t, c), searchList+" s-pinned")
		before = len(c.Received(toolsChanged))
		r.edit("mode: search", "mode: code")
		eventually(t, "the client is told of the mode", func() bool { return len(c.Received(toolsChanged)) > before })
		equal(t, "the list in code mode", toolNames(t, c), "search_tools browse_tools run_code s-pinned")
	})
}

func TestFault16_1_SignaturesAreResultsNotDescriptions(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("mode: code")
		s := r.add("s", legacyStdio)
		var groups []string
		for i := range 60 {
			s.Define(readOnlyTool(fmt.Sprintf("f%d", i), strings.Repeat("Words. ", 40)), fixture.Echo)
			groups = append(groups, fmt.Sprintf("group%d: {description: %s, tools: [s-f%d]}", i, strings.Repeat("長い説明", 50), i))
		}
		r.set("groups: {" + strings.Join(groups, ", ") + "}")
		c := r.connect(legacyStdio)
		for _, description := range field(listTools(t, c), "description") {
			if len(description) > 2048 {
				t.Errorf("a description has %d bytes", len(description))
			}
		}
		for i := range 60 {
			equal(t, "the group is named", findTool(t, c, "search_tools").Contains(fmt.Sprintf("group%d", i)), true)
			reply := c.CallTool("search_tools", rpc.F(`{"query":"s-f%d","limit":1}`, i))
			signature := reply.Result.Get("structuredContent", "tools", "0", "signature").Text()
			if !strings.Contains(signature, fmt.Sprintf(`"s-f%d"`, i)) || !strings.Contains(signature, "query?: string") || !strings.Contains(reply.Text(), "query?: string") {
				t.Fatalf("no signature in %s", reply)
			}
		}
	})
}

func TestBrowsingWalksTheTree(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("mode: search")
		r.set(`groups: {work: {description: The day job., servers: [a], groups: {reading: {description: Look only., tools: ["*-read"]}}}}`)
		r.add("a", legacyStdio).Define(readOnlyTool("read", "Reads."), fixture.Echo)
		r.add("b", legacyStdio).Define(readOnlyTool("read", "Reads."), fixture.Echo)
		r.add("big", legacyStdio).SetList("tools/list", numbered(`{"name":"t%d","description":"A tool.","inputSchema":{"type":"object"}}`, 600)...)
		r.server("gone", "command: /no/such/program")
		c := r.connect(legacyStdio)
		root := browse(t, c, "{}")
		equal(t, "root", rpc.Array(root.Get("groups").Items()[:2]...), `[{"path":"work","description":"The day job.","count":3},{"path":"b","description":"b-echo","count":1}]`)
		equal(t, "the server that is down", root.Get("note").Contains("gone"), true)
		equal(t, "work", strings.Join(field(browse(t, c, `{"path":"work"}`).Get("tools"), "name"), " "), "a-echo")
		reading := browse(t, c, `{"path":"/work/reading/"}`).Get("tools")
		equal(t, "reading", strings.Join(field(reading, "name"), " "), "a-read b-read")
		equal(t, "a small group's schemas", reading.Contains("inputSchema"), true)
		first := browse(t, c, `{"path":"big"}`)
		rest := browse(t, c, rpc.F(`{"path":"big","offset":%s}`, first.Get("next_offset")))
		equal(t, "a large group's schemas", first.Contains("inputSchema"), false)
		equal(t, "a large group's tools", len(first.Get("tools").Items())+len(rest.Get("tools").Items()), 600)
		equal(t, "past the end", browse(t, c, `{"path":"big","offset":1e12}`).Get("tools"), "[]")
		toolError(t, c.CallTool("browse_tools", `{"path":"reading"}`), "did you mean work/reading?")
		toolError(t, c.CallTool("browse_tools", `{"path":["work"]}`), `"path" must be text`)
	})
}

func TestSearchArguments(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("mode: search")
		r.add("s", legacyStdio).SetList("tools/list", numbered(`{"name":"t%d","description":"Bakes bread.","inputSchema":{"type":"object"}}`, 80)...)
		c := r.connect(legacyStdio)
		for arguments, want := range map[rpc.JSON]int{
			`{"query":"bread"}`: 5, `{"query":"bread","limit":"2"}`: 2, `{"query":"bread","limit":1e9,"regex":null}`: 50,
			`{"query":"^s-t1[0-2]$","regex":"true"}`: 3, `{"query":"zebra"}`: 0,
		} {
			equal(t, string(arguments), len(succeeds(t, c.CallTool("search_tools", arguments)).Get("structuredContent", "tools").Items()), want)
		}
		for _, arguments := range []rpc.JSON{`{}`, `{"query":" "}`, `{"query":7}`, `{"query":"a","limit":0}`, `{"query":"a","regex":"a.*"}`, `{"query":"(","regex":true}`} {
			toolError(t, c.CallTool("search_tools", arguments))
		}
	})
}

func TestASearchThatIsFollowedByACallTeachesItsProfile(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		r.set("mode: search")
		r.set("profiles: {a: {}, b: {}}")
		s := r.add("s", legacyStdio).Define(readOnlyTool("fails", "Forecasts weather."), func(q *fixture.Request) { q.Fail(-32603, "no") })
		s.Define(readOnlyTool("works", "Forecasts weather."), fixture.Echo).Define(readOnlyTool("other", "Sends mail."), fixture.Echo)
		a, b := r.connectTo("/mcp/a", front.Revision), r.connectTo("/mcp/b", front.Revision)
		equal(t, "results", len(found(t, a, "weather umbrella")), 2)
		fails(t, byCallTool.call(a, "s-fails", "{}"))
		succeeds(t, byCallTool.call(a, "s-other", "{}"))
		succeeds(t, byCallTool.call(a, "s-works", "{}"))
		eventually(t, "the word is learnt", func() bool { return len(found(t, a, "umbrella")) > 0 })
		equal(t, "what it finds", strings.Join(found(t, a, "umbrella"), " "), "s-works")
		equal(t, "what it finds in another profile", len(found(t, b, "umbrella")), 0)
	})
}
