package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
)

func TestOneUsersCallDoesNotReorderAnothersSearch(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set(keysOnly + "\nmode: search")
		s := r.add("s", legacyStdio)
		s.Define(`{"name":"list_invoices","description":"List invoices.","inputSchema":{"type":"object"}}`, fixture.Echo)
		s.Define(`{"name":"delete_invoices","description":"Delete a list of invoices.","inputSchema":{"type":"object"}}`, fixture.Echo)
		annKey, bobKey := r.newKey("ann"), r.newKey("bob")
		ann, bob := r.connectAs(modernHTTP, signedIn(modernHTTP, "same", annKey)), r.connectAs(modernHTTP, signedIn(modernHTTP, "same", bobKey))
		const query = `{"query":"list invoices"}`
		ann.CallTool("search_tools", query)
		succeeds(t, ann.CallTool("call_tool", `{"name":"s-delete_invoices","arguments":{}}`))
		equal(t, "ann's first", field(ann.CallTool("search_tools", query).Result.Get("structuredContent", "tools"), "name")[0], "s-delete_invoices")
		equal(t, "bob's first", field(bob.CallTool("search_tools", query).Result.Get("structuredContent", "tools"), "name")[0], "s-list_invoices")
	})
}
