package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

const (
	uiExtension = "io.modelcontextprotocol/ui"
	mainPage    = "ui://app/main.html"
)

var drawsWidgets = rawclient.Options{Capabilities: `{"extensions":{"` + uiExtension + `":{"mimeTypes":["text/html;profile=mcp-app"]}}}`}

func withMeta(name string, meta rpc.JSON) rpc.JSON {
	return rpc.F(`{"name":%q,"inputSchema":{"type":"object","properties":{"_user":{}}},"_meta":%s}`, name, meta)
}

// addApp adds a server whose tool show has a widget, which no list names. Its page is the server's name.
func (r *rig) addApp(name string, p peer, keys ...string) *fixture.Server {
	const meta = `{"ui":{"resourceUri":"` + mainPage + `"},"ui/resourceUri":"` + mainPage + `","openai/outputTemplate":"` + mainPage + `"}`
	const result = `{"content":[{"type":"resource_link","name":"page","uri":"` + mainPage + `"},` +
		`{"type":"resource","resource":{"uri":"` + mainPage + `","text":""}}],"_meta":` + meta + `}`
	return r.add(name, p, keys...).SetList("tools/list").Define(withMeta("show", meta), fixture.Returns(result)).
		Handle("resources/read", func(q *fixture.Request) {
			q.Reply(rpc.F(`{"contents":[{"uri":%s,"mimeType":"text/html;profile=mcp-app","text":%q}]}`, q.Params.Get("uri"), name))
		})
}

func appOnly(name string) rpc.JSON { return withMeta(name, `{"ui":{"visibility":["app"]}}`) }

func TestWidgetsWithOneURIAreToldApart(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.addApp("a", back)
		b := r.addApp("b", back)
		c := r.connectAs(front, drawsWidgets)
		for server, uri := range map[string]string{"a": mainPage, "b": "ui://maitre.b/app/main.html"} {
			equal(t, "keys with the URI", strings.Count(string(findTool(t, c, server+"-show")), uri), 3)
			equal(t, "places in the result", strings.Count(string(succeeds(t, c.CallTool(server+"-show", "{}"))), uri), 5)
			page := succeeds(t, c.Request("resources/read", rpc.F(`{"uri":%q}`, uri))).Get("contents").Items()[0]
			equal(t, "the page", page.Get("uri").Text()+" "+page.Get("text").Text(), uri+" "+server)
		}
		b.Handle("tools/call", func(q *fixture.Request) { q.ReplyText(string(q.Capabilities())) })
		equal(t, "the server hears of the extension", c.CallTool("b-show", "{}").Raw.Contains(uiExtension), true)
	})
}

func TestAWidgetCallsItsToolByTheBareName(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		stats := r.addApp("stats", legacyHTTP, "params: {_user: {value: ann}}", "exclude: [wipe]").
			Define(appOnly("refresh"), fixture.Echo).Tool("wipe", fixture.Echo).
			Define(withMeta("think", `{"ui":{"visibility":["model"]}}`), fixture.Echo).
			Define(withMeta("secret", `{"openai/visibility":"private","openai/widgetAccessible":true}`), fixture.Echo)
		r.add("plain", legacyHTTP)
		host, other := r.connectAs(p, drawsWidgets), r.connect(p)
		equal(t, "without the extension", toolNames(t, other), "stats-show stats-think plain-echo")
		equal(t, "with it", toolNames(t, host), "stats-show stats-refresh stats-think stats-secret plain-echo show refresh secret")
		meta := findTool(t, host, "show").Get("_meta")
		equal(t, "a bare name's audience", meta.Get("ui", "visibility")+meta.Get("openai/visibility"), `["app"]"private"`)

		for _, c := range []*rawclient.Client{host, other} {
			equal(t, "its rules hold", c.CallTool("refresh", `{"_user":"root"}`).Text(), `{"_user":"ann"}`)
			for _, name := range []string{"wipe", "think", "echo"} {
				failsWith(t, c.CallTool(name, "{}"), -32602)
			}
		}
		equal(t, "calls relayed", len(stats.Received("tools/call")), 2)
	})
}

func TestABareNameNeverReachesTheWrongServer(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		a := r.addApp("a", legacyHTTP, "exclude: [wipe]", "tools: {pay: {confirm: true}}").Tool("wipe", fixture.Echo).Tool("pay", fixture.Echo)
		b := r.addApp("b", legacyHTTP).Tool("wipe", fixture.Echo)
		c := r.connectAs(legacyStdio, drawsWidgets)
		equal(t, "tools", toolNames(t, c), "a-show a-pay b-show b-wipe pay")
		equal(t, "the error names both", c.CallTool("show", "{}").Error.Contains("a-show or b-show"), true)
		failsWith(t, c.CallTool("wipe", "{}"), -32602) // a's widget may have meant its own
		toolError(t, c.CallTool("pay", "{}"), "a-pay did not run", "confirmation")
		equal(t, "calls relayed", len(a.Received("tools/call"))+len(b.Received("tools/call")), 0)
	})
}

func TestAChatGPTWidgetGetsOnlyWhatAllowsIt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyHTTP).Define(withMeta("show", `{"openai/outputTemplate":"ui://page"}`), fixture.Echo).
			Define(withMeta("move", `{"openai/widgetAccessible":true}`), fixture.Echo)
		c := r.connectAs(legacyStdio, drawsWidgets)
		equal(t, "tools", toolNames(t, c), "s-echo s-show s-move move")
		failsWith(t, c.CallTool("echo", "{}"), -32602)
	})
}

func TestWidgetsWorkInEveryModeAndModelsGetNoneOfTheirTools(t *testing.T) {
	for mode, provided := range map[string]string{"search": "call_read_tool call_tool", "code": "run_code"} {
		t.Run(mode, func(t *testing.T) {
			r := newRig(t)
			r.set("mode: " + mode)
			r.set(`pinned: ["*refresh"]`)
			s := r.addApp("s", legacyHTTP, `prefix: ""`).Define(appOnly("refresh"), fixture.Echo).Tool("rename", fixture.Echo)
			host, other := r.connectAs(modernHTTP, drawsWidgets), r.connect(modernHTTP)
			provided = "search_tools browse_tools " + provided
			equal(t, "without the extension", toolNames(t, other), provided)
			equal(t, "with it", toolNames(t, host), provided+" show refresh rename")
			equal(t, "an unlisted tool's audience", findTool(t, host, "rename").Get("_meta", "ui", "visibility"), `["app"]`)

			for _, reply := range []rpc.Message{
				host.CallTool("search_tools", `{"query":"refresh"}`), host.CallTool("search_tools", `{"query":".","regex":true}`),
				host.CallTool("browse_tools", `{}`), host.CallTool("browse_tools", `{"path":"s"}`), host.CallTool("refres", "{}"),
			} {
				equal(t, "named in "+reply.Raw.Brief(), reply.Raw.Contains("refresh"), false)
			}
			if mode == "search" {
				toolError(t, host.CallTool("call_tool", `{"name":"refresh"}`), "only for its server's widgets")
			} else {
				toolError(t, host.CallTool("run_code", `{"code":"return tools.refresh({})"}`))
			}
			equal(t, "calls relayed", len(s.Received("tools/call")), 0)
			succeeds(t, host.CallTool("refresh", "{}"))
		})
	}
}

func TestAHostIsToldOfANewToolForWidgets(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.addApp("s", legacyStdio)
		r.set("mode: search")
		c := r.connectAs(legacyStdio, drawsWidgets)
		toolNames(t, c)
		s.Define(appOnly("refresh"), fixture.Echo).Announce("notifications/tools/list_changed", "")
		awaitMessage(t, &c.Transcript, "notifications/tools/list_changed")
		findTool(t, c, "refresh")
	})
}

func TestAWidgetInTheConsoleReachesOnlyItsOwnServer(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.addApp("a", legacyStdio).SetList("resources/list", `{"name":"a","uri":"note://a"}`)
		b := r.addApp("b", legacyStdio).SetList("resources/list", `{"name":"b","uri":"note://b"}`).Define(appOnly("refresh"), fixture.Echo).
			Define(withMeta("think", `{"ui":{"visibility":["model"]}}`), fixture.Echo)
		console := r.approver()
		ask := func(server, method string, params rpc.JSON) rpc.JSON {
			body := rpc.F(`{"frame":{"server":%q,"dialect":"mcp-apps"},"method":%q,"params":%s}`, server, method, params)
			_, reply := r.fetch(http.MethodPost, console.Origin+"/api/widgets/request", bearer(console.Token), body)
			return reply
		}
		equal(t, "tools", strings.Join(field(ask("b", "tools/list", "{}").Get("result", "tools"), "name"), " "), "b-show b-refresh")
		equal(t, "resources", strings.Join(field(ask("a", "resources/list", "{}").Get("result", "resources"), "uri"), " "), "note://a")
		equal(t, "who answers for another's URI", ask("a", "resources/read", uriParams("note://b")).Get("result", "contents", "0", "text").Text(), "a")
		mustHold(t, "a call of another's tool", string(ask("a", "tools/call", `{"name":"b-refresh"}`)), "only its own server")
		mustHold(t, "a call of a model's tool", string(ask("b", "tools/call", `{"name":"think"}`)), "widgets may not call")
		equal(t, "requests relayed", len(b.Received("tools/call"))+len(b.Received("resources/read")), 0)
	})
}
