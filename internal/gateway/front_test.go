package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// overLimit expects the refusal of a request that passes a limit.
func overLimit(t *testing.T, status int, body rpc.JSON) {
	t.Helper()
	if status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable && body.Get("error", "code") != "-31000" {
		t.Errorf("want a refusal, got status %d, %s", status, body.Brief())
	}
}

func TestForeignOriginOrHostIsRefused(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set(`http: {allowed_hosts: [mcp.example.com], allowed_origins: ["https://app.example.com"]}`)
		r.add("s", legacyStdio)
		for _, test := range []struct {
			name, value string
			want        int
		}{
			{"Origin", r.url(""), 200}, {"Origin", "https://app.example.com", 200}, {"Host", "mcp.example.com", 200},
			{"Origin", "https://evil.example", 403}, {"Origin", "null", 403}, {"Origin", "http://app.example.com", 403},
			{"Origin", "http://127.0.0.1.evil.example", 403}, {"Origin", "https://app.example.com.evil.example", 403},
			{"Host", "evil.example", 403}, {"Host", "localhost.evil.example", 403},
		} {
			header := http.Header{test.name: {test.value}}
			status, _ := r.fetch(http.MethodPost, r.url("/mcp"), header, initialize)
			equal(t, test.name+" "+test.value, status, test.want)
			if test.want == http.StatusForbidden {
				status, _ = r.fetch(http.MethodGet, r.url("/sse"), header, "")
				equal(t, "/sse with "+test.value, status, test.want)
			}
		}
	})
}

func nested(depth int) rpc.JSON {
	return rpc.JSON(`{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}")
}

func TestBadHTTPRequests(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("max_message_size: 256KiB")
		s := r.add("s", legacyStdio)
		c := r.connect(legacyHTTP)
		session := http.Header{"Mcp-Session-Id": {c.SessionID()}}
		call := func(arguments rpc.JSON) rpc.JSON {
			return rpc.Request("1", "tools/call", rawclient.ToolParams("s-echo", arguments))
		}
		for _, test := range []struct {
			name   string
			header http.Header
			body   rpc.JSON
			want   int
		}{
			{"too large", session, call(rpc.F(`{"a":"%s"}`, strings.Repeat("x", 300<<10))), 413},
			{"too deep", session, call(nested(50000)), 400},
			{"not JSON", session, `{"jsonrpc":`, 400},
			{"empty", session, ``, 400},
			{"empty batch", session, `[]`, 400},
			{"two methods", session, `{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}`, 400},
			{"no session", nil, call("{}"), 400},
			{"unknown session", http.Header{"Mcp-Session-Id": {"guess"}}, call("{}"), 404},
			{"unknown version", http.Header{"Mcp-Session-Id": {c.SessionID()}, "Mcp-Protocol-Version": {"1999-01-01"}}, call("{}"), 400},
			{
				"modern without capabilities", http.Header{"Mcp-Protocol-Version": {modern}, "Mcp-Method": {"tools/list"}},
				rpc.Request("1", "tools/list", rpc.JSON("").WithMeta(rpc.MetaVersion, rpc.Quote(modern))), 400,
			},
		} {
			if status, body := r.fetch(http.MethodPost, r.url("/mcp"), test.header, test.body); status != test.want || body == "" {
				t.Errorf("%s: want %d and a reason, got %d %s", test.name, test.want, status, body.Brief())
			}
		}
		equal(t, "calls relayed", len(s.Received("tools/call")), 0)
		equal(t, "ordinary nesting", c.CallTool("s-echo", nested(50)).Text(), string(nested(50)))
		c.Close()
		status, _ := r.fetch(http.MethodPost, r.url("/mcp"), session, ping)
		equal(t, "an ended session", status, http.StatusNotFound)
	})
}

func TestBadLinesOnStdio(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("max_message_size: 256KiB")
		r.add("s", legacyStdio)
		c := r.connect(legacyStdio)
		c.Send("not JSON")
		eventually(t, "a parse error comes", func() bool { return c.Mentions("-32700") })
		reply := c.CallTool("s-echo", rpc.F(`{"a":"%s"}`, strings.Repeat("x", 300<<10)))
		fails(t, reply)
		equal(t, "the refusal names the limit", reply.Raw.Contains("max_message_size"), true)
		echoes(t, c, "s-echo")
	})
}

func TestOpenRequestsHaveACap(t *testing.T) {
	t.Parallel()
	for limit, front := range map[string]peer{"open_requests": legacyHTTP, "all_requests": modernHTTP} {
		runInBubble(t, limit, func(t *testing.T, r *rig) {
			r.set(fmt.Sprintf("limits: {%s: 3}", limit))
			held := addGate(r.add("s", legacyStdio), "hold")
			c := r.connect(front)
			var last *rawclient.Call
			for range 3 {
				last = startCall(c, "s-hold")
				held.Next(t)
			}
			extra := startCall(c, "s-echo")
			reply := extra.Wait()
			overLimit(t, extra.Status(), reply.Raw)
			if limit == "open_requests" {
				echoes(t, r.connect(front), "s-echo")
			}
			last.Cancel()
			eventually(t, "there is room again", func() bool { return succeeded(c.CallTool("s-echo", "{}")) })
		})
	}
}

func TestClientThatStopsReadingHoldsBackOnlyItself(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		sent := make(chan struct{})
		s := r.add("s", legacyStdio).Tool("torrent", func(q *fixture.Request) {
			defer close(sent)
			filler := strings.Repeat("x", 64<<10)
			for step := range 160 { // more than maitre queues for a client
				q.Notify(progress, rpc.F(`{"progressToken":%s,"progress":%d,"message":"%s"}`, q.Meta("progressToken"), step, filler))
			}
			sized(q)
		})
		s.Off = true
		deaf, other := r.connect(legacyHTTP), r.connect(legacyHTTP)

		conn, err := r.network.DialContext(t.Context(), "tcp", strings.TrimPrefix(r.url(""), "http://"))
		check(t, err)
		defer conn.Close()
		body := rpc.Request("9", "tools/call", rawclient.ToolParams("s-torrent", `{"size":4000000}`).WithMeta("progressToken", "1"))
		request, err := http.NewRequest(http.MethodPost, r.url("/mcp"), strings.NewReader(string(body)))
		check(t, err)
		request.Header = http.Header{
			"Mcp-Session-Id": {deaf.SessionID()}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		check(t, request.Write(conn))
		eventually(t, "the server has sent it all", func() bool {
			echoes(t, other, "s-echo")
			select {
			case <-sent:
				return true
			default:
				return false
			}
		})
		echoes(t, other, "s-echo")
	})
}

func TestHealthAndReadiness(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		release := stall(r.add("s", legacyStdio))
		status := func(path string) int {
			status, _ := r.fetch(http.MethodGet, r.url(path), nil, "")
			return status
		}
		equal(t, "/healthz while starting", status("/healthz"), http.StatusOK)
		equal(t, "/readyz while starting", status("/readyz"), http.StatusServiceUnavailable)
		release()
		eventually(t, "maitre is ready", func() bool { return status("/readyz") == http.StatusOK })
	})
}

func TestOldTransportAtTheMainEndpoint(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyStdio)
		c := r.dialAt("/mcp", newPeer(rpc.Nov2024, overSSE), rawclient.Options{})
		succeeds(t, c.Open())
		echoes(t, c, "s-echo")
	})
}
