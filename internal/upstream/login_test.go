package upstream

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/store"
)

// needsLogin makes a server that is also its provider, and has a tool that quotes it.
func needsLogin() *fixture.Server {
	s := fixture.New(legacy).Tool("quote", func(q *fixture.Request) { q.ReplyText(q.Header.Get("Authorization")) })
	var issued atomic.Int32
	s.Intercept = func(w http.ResponseWriter, request *http.Request, _ rpc.JSON) bool {
		origin := "http://" + request.Host
		switch request.URL.Path {
		case "/.well-known/oauth-protected-resource/mcp":
			fixture.Refuse(w, http.StatusOK, rpc.F(`{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, origin))
		case "/.well-known/oauth-authorization-server":
			fixture.Refuse(w, http.StatusOK, rpc.F(`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",`+
				`"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"]}`, origin))
		case "/register":
			fixture.Refuse(w, http.StatusCreated, `{"client_id":"maitre"}`)
		case "/token":
			fixture.Refuse(w, http.StatusOK, rpc.F(`{"access_token":"%s-%d"}`, secret, issued.Add(1)))
		default:
			if strings.Contains(request.Header.Get("Authorization"), secret) {
				return false
			}
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	}
	return s
}

func (r *rig) keepLogins(dir string) {
	cfg, db := r.config(), store.NewLazy(dir)
	keeper := oauth.New(oauth.Options{Store: db, DataDir: dir, Config: func() *config.Config { return cfg }})
	r.Cleanup(func() { keeper.Close(); _ = db.Close() })
	r.options.Logins = keeper
}

func TestAServerThatNeedsALoginIsTriedAgainOnlyForACall(t *testing.T) {
	bubble(t, func(r *rig) {
		var tries recorder[time.Time]
		s := fixture.New(legacy)
		s.Intercept = func(w http.ResponseWriter, _ *http.Request, _ rpc.JSON) bool {
			tries.add(time.Now())
			w.WriteHeader(http.StatusUnauthorized)
			return true
		}
		r.attach("s", s, "http")
		r.keepLogins(r.TempDir())
		in := r.start()
		sleep(70 * time.Second)
		r.fails(r.call(in, "echo").err, "maitre login s")
		r.fails(r.call(in, "echo").err, "maitre login s")
		equal(r, "gaps", gaps(tries.all()), "[1m0s 10s 100ms]")
		equal(r, "warnings", r.logged("maitre login s"), 1)
		equal(r, "tools", tools(in), "")
	})
}

// Package oauth dials the provider itself, so this test uses loopback and the real clock.
func TestAUsersCopyFollowsTheirLogins(t *testing.T) {
	t.Setenv(oauth.KeyringVariable, "off")
	r, s := newRig(t), needsLogin()
	r.options.Dialer = nil
	r.entry("s", fmt.Sprintf("url: %q", s.URL(t)), "instances: user")
	r.keepLogins(t.TempDir())
	r.options.Logins.Serve(http.NewServeMux(), "http://127.0.0.1:1", func(h http.HandlerFunc) http.HandlerFunc { return h })
	base, changed := r.start(), make(signal, 1)
	ann, err := r.pool.Copy(base, Owner{User: user("ann", "{}")}, func(*Instance) { changed.raise() })
	r.must(err)
	bob := r.copy(base, Owner{User: user("bob", "{}")})
	account := r.options.Logins.Account(base.server(), "ann")
	logIn := func() {
		page, err := account.Begin(t.Context(), "http://127.0.0.1:1/callback", "binding")
		r.must(err)
		address, err := url.Parse(page)
		r.must(err)
		_, err = r.options.Logins.Finish(t.Context(), url.Values{"state": address.Query()["state"], "code": {"code"}}, "binding")
		r.must(err)
	}

	<-changed
	equal(t, "tools before the login", tools(ann), LoginTool)
	logIn()
	<-changed // without a call
	equal(t, "tools after it", tools(ann), "echo quote")
	equal(t, "the token that the server quotes", r.call(ann, "quote").text, "Bearer "+redact.Marker)
	r.fails(r.call(bob, "quote").err, "needs a valid login")

	logIn()
	r.echoes(ann, "echo")
	equal(t, "sessions, one for each login", len(s.Sessions()), 2)
}
