package gateway_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const audience = "https://mcp.example.com/mcp"

// withProvider has maitre accept a new provider's tokens for audience.
func (r *rig) withProvider(keys ...string) *testenv.OIDC {
	p := testenv.StartOIDC(r.t)
	r.set(fmt.Sprintf("auth: {%s}", strings.Join(append(keys, "issuer: "+p.Issuer, "audience: "+audience), ", ")))
	return p
}

func (r *rig) newKey(name string, claims ...string) string {
	r.t.Helper()
	args := []string{"keys", "create", name, "--claim", "sub=" + name}
	for _, claim := range claims {
		args = append(args, "--claim", claim)
	}
	return r.run(args...)
}

func (r *rig) statusWith(path, credential string) int {
	r.t.Helper()
	status, _ := knock(r.t, http.DefaultClient, r.url(path), bearer(credential))
	return status
}

func TestAuthOfficialClientLogsInAndRefreshes(t *testing.T) {
	t.Parallel()
	for version, path := range map[string]string{"1": "/mcp", "2": "/mcp/support"} {
		t.Run("sdk_"+version, func(t *testing.T) {
			r, p, port := newRig(t), testenv.StartOIDC(t), testenv.FreePort(t)
			r.set(fmt.Sprintf("auth: {issuer: %q, scopes: [mcp]}\nhttp: {public_url: \"http://127.0.0.1:%d\"}", p.Issuer, port))
			r.set("profiles: {support: {allow: {claim.groups: [support]}}}")
			r.add("s", legacyHTTP, "params: {user: {from: claim.email}}").Define(whoTool, fixture.Echo)
			r.process = testenv.Start(t, r.command("serve", "--http", fmt.Sprint(port)))

			expired, stderr := p.TokenFor(t, "alice", r.url(path), -time.Second), new(strings.Builder)
			cmd := exec.Command(testenv.Node(t), testenv.Peer("oauth_client.js"), version, r.url(path), "alice", "s-who", expired)
			cmd.Stderr = stderr
			out, err := cmd.Output()
			if err != nil {
				t.Fatal(err, stderr)
			}
			const text = `"{\"user\":\"alice@example.com\"}"`
			equal(t, "report", strings.TrimSpace(string(out)), `{"texts":[`+text+`,`+text+`],"signIns":1,"refreshed":true}`)
		})
	}
}

func TestAuthRefusesWhatIsNotAGoodToken(t *testing.T) {
	r := newRig(t)
	p, other := r.withProvider(), testenv.StartOIDC(t)
	s := r.add("s", legacyStdio)
	good := p.Token(t, "alice", audience)
	alice, bob := strings.Split(good, "."), strings.Split(p.Token(t, "bob", audience), ".")
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	symmetric, mac := encode(`{"alg":"HS256"}`)+"."+alice[1], hmac.New(sha256.New, []byte("a secret"))
	mac.Write([]byte(symmetric))
	foreign := other.Token(t, "alice", audience)
	bad := map[string][2]string{
		"expired":             {p.TokenFor(t, "alice", audience, -time.Second), "expired"},
		"other audience":      {p.Token(t, "alice", "https://other.example.com/mcp"), "another audience"},
		"longer audience":     {p.Token(t, "alice", audience+"x"), "another audience"},
		"a profile's":         {p.Token(t, "alice", audience+"/support"), "another audience"},
		"the Host's audience": {p.Token(t, "alice", r.url("/mcp")), "another audience"},
		"other issuer":        {foreign, "another issuer"},
		"unsigned":            {encode(`{"alg":"none"}`) + "." + alice[1] + ".", "not a JWT signed"},
		"signature cut off":   {alice[0] + "." + alice[1] + ".", "signature"},
		"symmetric":           {symmetric + "." + encode(string(mac.Sum(nil))), "not a JWT signed"},
		"another's claims":    {bob[0] + "." + alice[1] + "." + bob[2], "signature"},
		"opaque":              {"abcdef", "not a JWT signed"},
		"unknown key":         {"maitre_abcdef", "unknown"},
	}
	for name, c := range bad {
		status, challenge := knock(t, http.DefaultClient, r.url("/mcp"), bearer(c[0]))
		if status != http.StatusUnauthorized || !strings.Contains(challenge, `error="invalid_token"`) || !strings.Contains(challenge, c[1]) {
			t.Errorf("%s: got %d, %s", name, status, challenge)
		}
	}
	for _, path := range []string{"/mcp", "/mcp/nowhere", "/sse", "/mcp?access_token=" + good} {
		status, challenge := knock(t, http.DefaultClient, r.url(path), nil)
		endpoint, _, _ := strings.Cut(path, "?")
		equal(t, "status with no token", status, http.StatusUnauthorized)
		equal(t, "challenge", challenge, `Bearer realm="maitre", resource_metadata="`+r.url("/.well-known/oauth-protected-resource"+endpoint)+`"`)
	}
	for _, path := range []string{"", "/mcp"} {
		_, metadata := fetch(t, http.MethodGet, r.url("/.well-known/oauth-protected-resource"+path), nil, "")
		equal(t, "resource", metadata.Get("resource").Text(), audience)
		equal(t, "provider", metadata.Get("authorization_servers"), rpc.F("[%q]", p.Issuer))
	}
	equal(t, "a good token", r.statusWith("/mcp", good), http.StatusOK)
	equal(t, "calls relayed", len(s.Received("tools/call")), 0)
	r.awaitCalls(len(bad), "--status", "refused")
	r.awaitCalls(5, "--user", "alice") // only a genuine token names anybody
	equal(t, "a token is in the log", strings.Contains(r.run("log", "--json")+r.process.Stderr(), alice[2]), false)
	equal(t, "refusals are in the statistics", strings.Contains(r.run("stats", "--json"), "(connect)"), false)
}

func TestAuthFollowsKeyRotationAndOutlastsTheProvider(t *testing.T) {
	r := newRig(t)
	p := r.withProvider()
	r.add("s", legacyStdio)
	first := p.Token(t, "alice", audience)
	c := r.connectAs(modernHTTP, signedIn(modernHTTP, "alice", first))
	for range 20 {
		echoes(t, c, "s-echo")
	}
	equal(t, "readings of the keys", p.Count(t, "/jwks"), 1)

	p.Rotate(t, false)
	second := p.Token(t, "alice", audience)
	equal(t, "the new key's token", r.statusWith("/mcp", second), http.StatusOK)
	equal(t, "the old key's token", r.statusWith("/mcp", first), http.StatusOK)
	p.Rotate(t, true)
	equal(t, "the third key's token", r.statusWith("/mcp", p.Token(t, "alice", audience)), http.StatusOK)
	equal(t, "a withdrawn key's token", r.statusWith("/mcp", first), http.StatusUnauthorized)

	unseen := p.Token(t, "bob", audience)
	p.Rotate(t, false)
	uncheckable := p.Token(t, "bob", audience)
	_ = p.Stop(t) // it ends by the signal
	equal(t, "a known key, with the provider away", r.statusWith("/mcp", unseen), http.StatusOK)
	equal(t, "an unknown key, with the provider away", r.statusWith("/mcp", uncheckable), http.StatusServiceUnavailable)
}

func TestAuthScopes(t *testing.T) {
	r := newRig(t)
	p := r.withProvider("scopes: [openid, mcp, write]")
	status, challenge := knock(t, http.DefaultClient, r.url("/mcp"), bearer(p.Token(t, "alice", audience)))
	if status != http.StatusForbidden || !strings.Contains(challenge, `scope="openid mcp write", error="insufficient_scope"`) {
		t.Errorf("got %d, %s", status, challenge)
	}
	r.edit(", write]", "]")
	eventually(t, "the token will do", func() bool { return r.statusWith("/mcp", p.Token(t, "alice", audience)) == http.StatusOK })
}

// Toward clients, parallel refreshes must cost neither the session nor an open call.
func TestFault13_1_SessionOutlastsItsToken(t *testing.T) {
	r := newRig(t)
	p := r.withProvider()
	held := addGate(r.add("s", legacyStdio), "hold")
	c := r.connectAs(legacyHTTP, signedIn(legacyHTTP, "alice", p.Token(t, "alice", audience)))
	call := startCall(c, "s-hold")
	request := held.Next(t)
	short := p.TokenFor(t, "alice", audience, 2*time.Second)
	eventually(t, "the token has expired", func() bool { return r.statusWith("/mcp", short) == http.StatusUnauthorized })

	var all sync.WaitGroup
	for range 5 {
		refreshed := p.Token(t, "alice", audience)
		all.Go(func() {
			for token, want := range map[string]int{short: http.StatusUnauthorized, refreshed: http.StatusOK} {
				header := bearer(token)
				header.Set("Mcp-Session-Id", c.SessionID())
				if status, _ := fetch(t, http.MethodPost, r.url("/mcp"), header, ping); status != want {
					t.Errorf("got %d, want %d", status, want)
				}
			}
		})
	}
	all.Wait()
	request.ReplyText("finished")
	equal(t, "the call that was open", call.Wait().Text(), "finished")
}
