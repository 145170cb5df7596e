package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestFault15_1_NewClientKeepsOldServers(t *testing.T) {
	each(t, []peer{modernStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		r.add("new", modernHTTP)
		old := r.add("old", legacyHTTP)
		c := r.dial(front, rawclient.Options{}) // discovery is optional
		equal(t, "tools", toolNames(t, c), "new-echo old-echo")
		echoes(t, c, "new-echo")
		echoes(t, c, "old-echo")
		equal(t, "sessions on the old server", len(old.Sessions()), 1)
	})
}

// probeAnswer makes a legacy server that answers discovery over HTTP in one fixed way.
func probeAnswer(status int, body func(id rpc.JSON) rpc.JSON, probes *atomic.Int32) *fixture.Server {
	s := fixture.New(legacy)
	s.Intercept = func(w http.ResponseWriter, _ *http.Request, request rpc.JSON) bool {
		if request.Get("method") != `"server/discover"` {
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

func TestFault15_2_FallbackOverHTTP(t *testing.T) {
	r := newRig(t)
	answers := []struct {
		status int
		body   func(id rpc.JSON) rpc.JSON
	}{
		{400, text("")}, {400, text("Bad Request")}, {400, text(rpc.Failure("null", -32000, "no session"))},
		{404, text("<html>")}, {405, text("")}, {422, text("{}")}, {400, errorCode(-32600)},
		{200, errorCode(-32601)}, {200, errorCode(-32602)}, {200, errorCode(-32603)},
		{200, func(id rpc.JSON) rpc.JSON { return rpc.Result(id, onlyLegacy) }},
		{200, func(id rpc.JSON) rpc.JSON { return rpc.Result(id, "{}") }},
	}
	for i, a := range answers {
		r.attach(fmt.Sprint("s", i), probeAnswer(a.status, a.body, new(atomic.Int32)), overHTTP)
	}
	c := r.connect(modernHTTP)
	for i := range answers {
		echoes(t, c, fmt.Sprintf("s%d-echo", i))
	}
}

func TestFault15_2_FallbackOverStdio(t *testing.T) {
	r := newRig(t)
	probes := map[string]fixture.Handler{
		"invalid":  func(q *fixture.Request) { q.Fail(-32602, "invalid request parameters") },
		"internal": func(q *fixture.Request) { q.Fail(-32603, "oops") },
		"nullid":   func(q *fixture.Request) { q.Send(rpc.Failure("null", -32600, "what?")) },
		"exits":    func(q *fixture.Request) { q.Session.Exit(1) },
		"silent":   fixture.Hang,
		"lists":    fixture.Returns(onlyLegacy),
	}
	for name, probe := range probes {
		r.add(name, legacyStdio).Handle("server/discover", probe)
	}
	c := r.connect(modernStdio)
	for name := range probes {
		echoes(t, c, name+"-echo")
	}
}

func TestFault15_2_AuthAndServerErrorsSayNothingOfTheEra(t *testing.T) {
	r := newRig(t)
	locked := r.attach("locked", probeAnswer(http.StatusUnauthorized, text(""), new(atomic.Int32)), overHTTP)
	var probes atomic.Int32
	waking := fixture.New(modern)
	waking.Intercept = func(w http.ResponseWriter, _ *http.Request, _ rpc.JSON) bool {
		if probes.Add(1) > 1 {
			return false
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}
	r.attach("waking", waking, overHTTP)
	awaitTools(t, r.connect(legacyHTTP), "waking-echo")
	equal(t, "handshakes", len(locked.Received("initialize"))+len(waking.Received("initialize")), 0)
}

func TestModernServerThatSleptThroughTheProbeIsProbedAgain(t *testing.T) {
	r := newRig(t)
	var requests atomic.Int32
	sleepy := fixture.New(modern)
	sleepy.Off = true // it is sent an initialize, which its revision lacks
	sleepy.Intercept = func(_ http.ResponseWriter, request *http.Request, _ rpc.JSON) bool {
		if requests.Add(1) > 1 {
			return false
		}
		<-request.Context().Done()
		return true
	}
	r.attach("sleepy", sleepy, overHTTP, "start_timeout: 8s")
	equal(t, "tools", toolNames(t, r.connect(legacyHTTP)), "sleepy-echo")
	equal(t, "a warning of a failed start", strings.Contains(r.process.Stderr(), "sleepy"), false)
}

func TestFault15_2_EraCanBePinned(t *testing.T) {
	r := newRig(t)
	var probes atomic.Int32
	r.attach("old", probeAnswer(http.StatusInternalServerError, text(""), &probes), overHTTP, "protocol: legacy")
	wrong := r.add("wrong", legacyStdio, "protocol: modern")
	r.add("new", modernStdio, "protocol: modern")
	equal(t, "tools", toolNames(t, r.connect(legacyStdio)), "old-echo new-echo")
	equal(t, "probes of the legacy server", probes.Load(), 0)
	equal(t, "handshakes with a server pinned as modern", len(wrong.Received("initialize")), 0)
}

func TestClientMayProbeAndThenInitialize(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio).Tool("roots", fixture.Asks(roots, ""))
	c := r.dial(legacyStdio, person(legacy, "ann"))
	c.Off = true // the probe's answer is in another revision
	probe := rpc.JSON("").WithMeta(rpc.MetaVersion, rpc.Quote(modern)).WithMeta(rpc.MetaCapabilities, "{}")
	equal(t, "versions", succeeds(t, c.Request("server/discover", probe)).Get("supportedVersions").Contains(modern), true)
	equal(t, "revision", succeeds(t, c.Open()).Get("protocolVersion").Text(), legacy)
	equal(t, "roots", c.CallTool("s-roots", "{}").Text(), string(answer(roots, "ann")))
}

func TestUnknownRevisions(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio)
	equal(t, "revision offered", r.connect(newPeer("2031-01-01", overStdio)).Opening.Result.Get("protocolVersion").Text(), legacy)
	reply := r.dial(modernStdio, rawclient.Options{}).Request("tools/list", rpc.JSON("").WithMeta(rpc.MetaVersion, `"2031-01-01"`))
	failsWith(t, reply, -32022)
	equal(t, "supported", reply.Error.Get("data", "supported").Contains(modern), true)
}
