package gateway_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// awkward is JSON that does not survive being decoded and encoded again.
const awkward rpc.JSON = `{"z":9007199254740993,"a":[1.0,1E+2,-0,0.10000000000000000001,123456789012345678901234567890],` +
	`"half":"\ud83d","html":"<a>&\u003c\/","m":{"y":null,"b":{}},"\u006b":"é😀"}`

// sameMembers expects every member of want in got, byte for byte and in order.
func sameMembers(t *testing.T, got, want rpc.JSON) {
	t.Helper()
	var kept rpc.JSON
	for _, key := range got.Keys() {
		if want.Get(key) != "" {
			kept = kept.With(key, got.Get(key))
		}
	}
	equal(t, "members", kept, want)
}

func TestRelayLosesNothing(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		result := rpc.F(`{"zeta":%s,"content":[{"type":"hologram","%s":%[1]s},{"text":"t","type":"text","future":1}],"alpha":1}`, awkward, unchecked)
		tool := rpc.F(`{"future":%s,"inputSchema":{"x-odd":%[1]s,"type":"object"},"name":"odd","_meta":{"com.example/k":%[1]s}}`, awkward)
		prompt := rpc.F(`{"future":%s,"messages":[{"role":"user","content":{"type":"text","text":"\udc00"}}]}`, awkward)
		s := r.add("s", back, `prefix: ""`).Define(tool, fixture.Returns(result)).
			SetList("prompts/list", `{"name":"p"}`).Handle("prompts/get", fixture.Returns(prompt))
		c := r.connect(front)
		equal(t, "tool", findTool(t, c, "odd"), tool)

		params := rpc.F(`{"future":%s,"name":"odd","arguments":%[1]s}`, awkward)
		got := succeeds(t, c.Request("tools/call", params))
		sameMembers(t, lastCall(t, s).Params, params)
		sameMembers(t, got, result)
		if front.Revision == legacy {
			equal(t, "the whole result", got, result)
		}
		sameMembers(t, succeeds(t, c.Request("prompts/get", `{"name":"p"}`)), prompt)
	})
}

func TestErrorsPassUnchanged(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		failure := rpc.F(`{"code":4711,"message":"no \ud83d","data":%s}`, awkward)
		r.add("s", back).Tool("fail", func(q *fixture.Request) { q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s,"error":%s}`, q.ID, failure)) })
		c := r.connect(front)
		equal(t, "error", c.CallTool("s-fail", "{}").Error, failure)
		failsWith(t, c.CallTool("s-nothing", "{}"), -32602)
		unknown := c.Start("nothing/at/all", "")
		failsWith(t, unknown.Wait(), -32601)
		equal(t, "HTTP status", unknown.Status(), map[peer]int{legacyHTTP: 200, modernHTTP: 404}[front])
	})
}

func TestFault10_1_StructuredResults(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		const schema = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`
		const result = `{"content":[{"type":"text","text":"one"}],"structuredContent":{"n":1},"future":true}`
		r.add("s", back).Define(`{"name":"t","inputSchema":{"type":"object"},"outputSchema":`+schema+`}`, fixture.Returns(result))
		c := r.connect(front)
		equal(t, "outputSchema", findTool(t, c, "s-t").Get("outputSchema"), schema)
		sameMembers(t, succeeds(t, c.CallTool("s-t", "{}")), result)
	})
}

func TestFault10_2_MetaAndTraceContextBothWays(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		meta := rpc.F(`{"com.example/in":%s,"traceparent":"00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01",`+
			`"tracestate":"a=1","baggage":"b=2"}`, awkward)
		s := r.add("s", back).Tool("t", fixture.Returns(rpc.F(`{"content":[],"_meta":{"com.example/out":%s}}`, awkward)))
		result := succeeds(t, r.connect(front).Request("tools/call", rawclient.ToolParams("s-t", "{}").With("_meta", meta)))
		equal(t, "the result's _meta", result.Get("_meta", "com.example/out"), awkward)
		got := lastCall(t, s).Params.Get("_meta")
		sameMembers(t, got, meta)
		equal(t, "the server got modern keys", got.Contains("io.modelcontextprotocol/"), back.Revision == modern)
	})
}

func TestFault10_3_ImagesStayImages(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const content = `[{"type":"image","data":"iVBORw0KGgo=","mimeType":"image/png","annotations":{"audience":["user"]}}]`
		r.add("s", modernStdio).Tool("shot", fixture.Returns(`{"content":`+content+`}`))
		for _, revision := range rpc.Revisions {
			equal(t, revision, r.connect(newPeer(revision, overHTTP)).CallTool("s-shot", "{}").Result.Get("content"), content)
		}
	})
}

func TestFault11_1_BigIntegers(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		const big = "9007199254740993"
		r.add("s", back, "params: {fixed: {value: "+big+"}}").Define(
			`{"name":"t","inputSchema":{"type":"object","properties":{"n":{},"fixed":{},"_app":{},"_default":{"default":`+big+`}}}}`,
			func(q *fixture.Request) {
				q.Reply(rpc.F(`{"content":[],"structuredContent":%s}`, q.Params.Get("arguments")))
			})
		params := rawclient.ToolParams("s-t", `{"n":`+big+`}`).WithMeta("maitre/params", `{"_app":`+big+`}`)
		result := succeeds(t, r.connect(front).Request("tools/call", params))
		for _, name := range []string{"n", "fixed", "_app", "_default"} {
			equal(t, name, result.Get("structuredContent", name), big)
		}
	})
}

func TestFault11_3_SmallRequestIDs(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := r.add("s", back)
		c := r.connect(front)
		for _, id := range []rpc.JSON{`"0b9c6c1e-6c1f-4d0a-9f0e-6d3f2a1b7c55"`, `9007199254740993`, `"\u0061"`, `""`, `0`, `-1`, `"7"`} {
			reply := c.StartAs(id, "tools/call", rawclient.ToolParams("s-echo", "{}")).Wait()
			succeeds(t, reply)
			equal(t, "id", reply.ID, id)
			if n, err := strconv.Atoi(string(lastCall(t, s).ID)); err != nil || n < 0 || n > math.MaxInt32 {
				t.Errorf("the server got id %s", lastCall(t, s).ID)
			}
		}
	})
}

func TestBatch(t *testing.T) {
	each(t, []peer{newPeer(rpc.Mar2025, overStdio), newPeer(rpc.Mar2025, overHTTP), newPeer(rpc.Mar2025, overSSE)}, func(t *testing.T, r *rig, front peer) {
		r.add("a", legacyStdio)
		r.add("b", modernHTTP)
		c := r.connect(front)
		c.Send(rpc.Array(
			rpc.Request(`"a"`, "tools/call", rawclient.ToolParams("a-echo", `{"to":"a"}`)),
			rpc.Request("", "notifications/roots/list_changed", ""),
			rpc.Request(`"b"`, "tools/call", rawclient.ToolParams("b-echo", `{"to":"b"}`)),
			rpc.Request(`"ping"`, "ping", ""),
			rpc.Request(`"bad"`, "tools/call", rawclient.ToolParams("nothing", "{}")),
		))
		eventually(t, "four replies have come", func() bool { return c.Strays() == 4 })
		replies := map[string]rpc.Message{}
		for _, e := range c.Received("") {
			replies[e.ID.Text()] = e.Message
		}
		equal(t, "a", replies["a"].Text(), `{"to":"a"}`)
		equal(t, "b", replies["b"].Text(), `{"to":"b"}`)
		equal(t, "ping", replies["ping"].Result, "{}")
		failsWith(t, replies["bad"], -32602)
		equal(t, "replies came in an array", replies["a"].Batched, true)
	})
}

func TestContentIsDowngradedForOlderClients(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const audio = `{"type":"audio","data":"UklGRg==","mimeType":"audio/wav"}`
		const link = `{"type":"resource_link","uri":"test://report","name":"report"}`
		r.add("s", modernStdio).
			Tool("media", fixture.Returns(`{"content":[`+audio+`,`+link+`]}`)).
			Tool("object", fixture.Returns(`{"content":[],"structuredContent":{"n":42}}`)).
			Define(`{"name":"array","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`,
				fixture.Returns(`{"content":[],"structuredContent":[41,42]}`)).
			SetList("prompts/list", `{"name":"p"}`).
			Handle("prompts/get", fixture.Returns(`{"messages":[{"role":"user","content":`+audio+`},{"role":"user","content":`+link+`}]}`))
		for _, revision := range rpc.Revisions {
			c := r.connect(newPeer(revision, overHTTP))
			content := succeeds(t, c.CallTool("s-media", "{}")).Get("content")
			equal(t, revision+" keeps audio", content.Get("0") == audio, revision >= rpc.Mar2025)
			equal(t, revision+" keeps links", content.Get("1") == link, revision >= rpc.Jun2025)
			equal(t, revision+" learns of both", content.Contains("audio/wav") && content.Contains("test://report"), true)
			equal(t, revision+" prompt messages", len(succeeds(t, c.Request("prompts/get", `{"name":"s-p"}`)).Get("messages").Items()), 2)
			if revision < rpc.Jun2025 {
				equal(t, revision+" structured content as text", c.CallTool("s-object", "{}").Text(), `{"n":42}`)
			}
			findTool(t, c, "s-array")
			equal(t, revision+" gets the array", succeeds(t, c.CallTool("s-array", "{}")).Contains("[41,42]"), true)
		}
	})
}
