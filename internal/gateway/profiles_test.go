package gateway_test

import (
	"net/http"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

const secretURI = "file:///payroll.csv"

// twoTeams has a profile "support" that leaves out the server "hr" and the tool "wiki-purge".
func twoTeams(r *rig) (wiki, hr *fixture.Server) {
	r.set("profiles: {support: {servers: [wiki], exclude: [wiki-purge], tools: {wiki-echo: {description: For support.}}}}")
	wiki = r.add("wiki", legacyStdio).Tool("purge", fixture.Echo)
	hr = fixture.New(legacy).Handle("resources/read", readAs("hr")).
		SetList("resources/list", `{"name":"pay","uri":"`+secretURI+`"}`).SetList("prompts/list", `{"name":"review"}`).
		Tool("link", fixture.Returns(`{"content":[{"type":"resource_link","name":"n","uri":"hr://unlisted"}]}`))
	hr.Instructions = "Salaries are confidential."
	r.attach("hr", hr, overStdio)
	return wiki, hr
}

func TestWhatAProfileLeavesOutCannotBeReached(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		wiki, hr := twoTeams(r)
		succeeds(t, r.connect(front).CallTool("hr-link", "{}")) // so that maitre knows who has the unlisted URI
		heard := len(hr.Entries())

		c := r.connectTo("/mcp/support", front.Revision)
		equal(t, "tools", toolNames(t, c), "wiki-echo")
		equal(t, "description", findTool(t, c, "wiki-echo").Get("description").Text(), "For support.")
		echoes(t, c, "wiki-echo")
		for _, tool := range []string{"hr-echo", "wiki-purge", "purge"} {
			failsWith(t, c.CallTool(tool, "{}"), -32602)
		}
		fails(t, c.Request("prompts/get", `{"name":"hr-review"}`))
		fails(t, c.Request("completion/complete", `{"ref":{"type":"ref/prompt","name":"hr-review"},"argument":{"name":"a","value":""}}`))
		for _, uri := range []string{secretURI, "hr://unlisted", "file://maitre.hr//payroll.csv"} {
			c.Request("resources/read", uriParams(uri))
			c.Request("resources/subscribe", uriParams(uri))
		}
		equal(t, "messages to the other server", len(hr.Entries()), heard)
		equal(t, "calls", len(wiki.Received("tools/call")), 1)
		equal(t, "instructions shown", c.Mentions("confidential"), false)
	})
}

func TestASessionStaysInItsProfile(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		twoTeams(r)
		header := http.Header{"Mcp-Session-Id": {r.connectTo("/mcp/support", legacy).SessionID()}}
		for path, want := range map[string]int{"/mcp/support": 200, "/mcp": 404, "/mcp/nobody": 404} {
			status, _ := r.fetch(http.MethodPost, r.url(path), header, rpc.Request("1", "tools/list", "{}"))
			equal(t, "status at "+path, status, want)
		}
	})
}

func TestVariantsAndSmallerResults(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := r.add("s", back, "tools: {manage: {result: {drop: [rows.debug]}, variants: {list_items: {params: {action: {value: list}}}}}}").
			Define(`{"name":"manage","inputSchema":{"type":"object","properties":{"action":{"type":"string"}},"required":["action"]}}`,
				fixture.Returns(`{"content":[],"structuredContent":{"rows":[{"id":9007199254740993,"debug":"x"}]}}`))
		c := r.connect(front)
		result := succeeds(t, c.CallTool("list_items", `{"action":"delete","Action":"delete"}`))
		equal(t, "arguments", lastCall(t, s).Params.Get("arguments"), `{"action":"list"}`)
		equal(t, "result", result.Get("structuredContent"), `{"rows":[{"id":9007199254740993}]}`)
		failsWith(t, c.CallTool("s-manage", `{"action":"delete"}`), -32602)
	})
}
