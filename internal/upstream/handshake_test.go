package upstream

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// answersProbe makes a legacy server that answers discovery over HTTP in one fixed way.
func answersProbe(status int, body func(id rpc.JSON) rpc.JSON, probes *atomic.Int32) *fixture.Server {
	s := fixture.New(legacy)
	s.Intercept = func(w http.ResponseWriter, _ *http.Request, request rpc.JSON) bool {
		if request.Get("method").Text() != wire.Discover {
			return false
		}
		probes.Add(1)
		fixture.Refuse(w, status, body(request.Get("id")))
		return true
	}
	return s
}

func text(body rpc.JSON) func(rpc.JSON) rpc.JSON { return func(rpc.JSON) rpc.JSON { return body } }

func errorCode(code int) func(rpc.JSON) rpc.JSON {
	return func(id rpc.JSON) rpc.JSON { return rpc.Failure(id, code, "no") }
}

const onlyLegacy rpc.JSON = `{"resultType":"complete","supportedVersions":["2025-11-25"],"capabilities":{},"ttlMs":0,"cacheScope":"private"}`

func (r *rig) allEcho() {
	r.Helper()
	r.start()
	for _, in := range r.pool.Instances() {
		r.echoes(in, "echo")
		r.must(newClient(modern, "ann").call(r.Context(), in, "echo", "{}").err)
	}
}

func TestFault15_2_FallbackOverHTTP(t *testing.T) {
	bubble(t, func(r *rig) {
		r.audit = true
		for i, a := range []struct {
			status int
			body   func(id rpc.JSON) rpc.JSON
		}{
			{400, text("")}, {400, text("Bad Request")}, {400, text(rpc.Failure("null", -32000, "no session"))},
			{404, text("<html>")}, {405, text("")}, {422, text("{}")}, {400, errorCode(-32600)}, {500, text("")},
			{200, errorCode(-32601)}, {200, errorCode(-32602)}, {200, errorCode(-32603)},
			{200, func(id rpc.JSON) rpc.JSON { return rpc.Result(id, onlyLegacy) }},
			{200, func(id rpc.JSON) rpc.JSON { return rpc.Result(id, "{}") }},
		} {
			r.attach(fmt.Sprint("s", i), answersProbe(a.status, a.body, new(atomic.Int32)), "http")
		}
		r.allEcho()
	})
}

func TestFault15_2_FallbackOverStdio(t *testing.T) {
	bubble(t, func(r *rig) {
		r.audit = true
		for name, probe := range map[string]fixture.Handler{
			"invalid":  func(q *fixture.Request) { q.Fail(-32602, "invalid request parameters") },
			"internal": func(q *fixture.Request) { q.Fail(-32603, "oops") },
			"nullid":   func(q *fixture.Request) { q.Send(rpc.Failure("null", -32600, "what?")) },
			"exits":    func(q *fixture.Request) { q.Session.Exit(1) },
			"silent":   fixture.Hang,
			"lists":    fixture.Returns(onlyLegacy),
		} {
			r.add(name, legacyStdio).Handle(wire.Discover, probe)
		}
		r.allEcho()
	})
}

func TestFault15_2_AuthAndServerErrorsSayNothingOfTheEra(t *testing.T) {
	bubble(t, func(r *rig) {
		r.audit = true
		var probes atomic.Int32
		waking := fixture.New(modern)
		waking.Intercept = func(w http.ResponseWriter, _ *http.Request, _ rpc.JSON) bool {
			if probes.Add(1) > 1 {
				return false
			}
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		r.attach("waking", waking, "http")
		locked := r.attach("locked", answersProbe(http.StatusUnauthorized, text(""), new(atomic.Int32)), "http")
		equal(r, "tools", tools(r.ready()), "echo")
		r.fails(r.instance("locked").Await(r.Context()), "401")
		equal(r, "tools behind the refusal", tools(r.instance("locked")), "")
		equal(r, "handshakes", len(locked.Received(wire.Initialize))+len(waking.Received(wire.Initialize)), 0)
	})
}

func TestModernServerThatSleptThroughTheProbeIsProbedAgain(t *testing.T) {
	bubble(t, func(r *rig) {
		var requests atomic.Int32
		sleepy := fixture.New(modern)
		sleepy.Intercept = func(_ http.ResponseWriter, request *http.Request, _ rpc.JSON) bool {
			if requests.Add(1) > 1 {
				return false
			}
			<-request.Context().Done()
			return true
		}
		r.attach("sleepy", sleepy, "http", "start_timeout: 8s")
		equal(r, "tools", tools(r.ready()), "echo")
		equal(r, "a warning of a failed start", r.logged("sleepy"), 0)
	})
}

func TestFault15_2_EraCanBePinned(t *testing.T) {
	bubble(t, func(r *rig) {
		r.audit = true
		var probes atomic.Int32
		r.attach("old", answersProbe(http.StatusInternalServerError, text(""), &probes), "http", "protocol: legacy")
		wrong := r.add("wrong", legacyStdio, "protocol: modern")
		r.add("new", modernStdio, "protocol: modern")
		r.ready()
		for name, want := range map[string]string{"old": "echo", "wrong": "", "new": "echo"} {
			equal(r, "tools of "+name, tools(r.instance(name)), want)
		}
		equal(r, "probes of the legacy server", probes.Load(), 0)
		equal(r, "handshakes with a server pinned as modern", len(wrong.Received(wire.Initialize)), 0)
	})
}

func TestALateAnswerToTheProbeIsHonoured(t *testing.T) {
	usual := (*fixture.Request).Default
	for name, c := range map[string]struct {
		revision          string
		probe, initialize fixture.Handler
		took              time.Duration
	}{
		"modern, refusing initialize first": {modern, after(2500*time.Millisecond, usual), usual, 2500 * time.Millisecond},
		"modern, ignoring initialize":       {modern, after(5*time.Second, usual), fixture.Hang, 6 * time.Second},
		"legacy, refusing the probe late":   {legacy, after(3*time.Second, func(q *fixture.Request) { q.Fail(-32601, "no") }), after(2*time.Second, usual), 4 * time.Second},
		"legacy, ignoring the probe":        {legacy, fixture.Hang, usual, stdioSilence},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				s := r.add("s", peer{c.revision, "stdio"}).Handle(wire.Discover, c.probe).Handle(wire.Initialize, c.initialize)
				began := time.Now()
				equal(r, "revision", string(r.ready().Status().Revision), c.revision)
				equal(r, "the start", time.Since(began), c.took)
				equal(r, "processes", len(s.Sessions()), 1)
			})
		})
	}
}

func TestALegacyProcessIsProbedOnlyOnce(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio).Tool("crash", crash)
		in := r.ready()
		r.fails(r.call(in, "crash").err, "status 3")
		r.echoes(in, "echo")
		equal(r, "probes", len(s.Received(wire.Discover)), 1)
	})
}

func TestAServerThatCannotBeReachedSaysWhy(t *testing.T) {
	bubble(t, func(r *rig) {
		r.add("future", peer{"2031-01-01", "stdio"})
		r.entry("absent", "command: no-such-program")
		r.entry("closed", "url: http://nobody.test/mcp")
		r.entry("closed-sse", "url: http://nobody.test/sse", "transport: sse")
		r.entry("unset", `command: "${MAITRE_TEST_UNSET}"`)
		r.start()
		for name, want := range map[string]string{
			"future": `revision "2031-01-01"`, "absent": "no-such-program", "closed": "refused", "closed-sse": "refused", "unset": "MAITRE_TEST_UNSET",
		} {
			r.fails(r.instance(name).Await(r.Context()), name, want)
		}
	})
}
