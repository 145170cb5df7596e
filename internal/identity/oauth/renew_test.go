package oauth

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
)

func TestRefreshNeverUndoesWhatCameMeanwhile(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(*rig, *Account)
		answer    func(http.ResponseWriter) bool
		want      string
	}{
		"a failure after a new login": {(*rig).logIn, answering(400, `{"error":"invalid_grant"}`), "access-2"},
		"a success after a new login": {(*rig).logIn, nil, "access-2"},
		"a success after a logout":    {func(r *rig, a *Account) { _, _ = a.Logout(r.Context()) }, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			a, other := r.process(""), r.process("")
			r.logIn(a)
			r.set(func() {
				r.onRefresh = func(w http.ResponseWriter) bool {
					test.meanwhile(r, other)
					return test.answer != nil && test.answer(w)
				}
			})
			if err := r.refuse(a, "access-1", false); (err == nil) != (test.want != "") {
				t.Errorf("the request ends with %v", err)
			}
			r.has(a, test.want)
			r.has(r.process(""), test.want)
		})
	}
}

func TestOnlyTheProvidersWordEndsALogin(t *testing.T) {
	r := newRig(t, "")
	a := r.process("")
	r.logIn(a)
	r.set(func() { r.onRefresh = answering(503, `{"error":"busy","error_description":"with refresh-1"}`) })
	r.fails(r.refuse(a, "access-1", false), "could not be renewed: the provider answered busy: with [redacted]")
	r.has(r.process(""), "access-1")

	r.set(func() { r.onRefresh = answering(400, `{"error":"invalid_grant"}`) })
	r.fails(r.refuse(a, "access-1", false), `has expired or was revoked; run "maitre login s"`)
	r.has(r.process(""), "")
}

func TestRefreshOutlivesItsCaller(t *testing.T) {
	r := newRig(t, "")
	a := r.process("")
	r.logIn(a)
	ctx, cancel := context.WithCancel(t.Context())
	r.set(func() { r.onRefresh = func(http.ResponseWriter) bool { cancel(); return false } })
	_ = a.Refused(ctx, "access-1", &transport.StatusError{Status: http.StatusUnauthorized}, false)
	a.keeper.Close()
	r.has(r.process(""), "access-2")
}

func TestLeaseOfADeadProcessRunsOut(t *testing.T) {
	r := newRig(t, "")
	a := r.process("")
	r.logIn(a)
	db, err := a.keeper.options.Store.Get(t.Context())
	r.must(err)
	until := time.Now().Add(300 * time.Millisecond)
	if leased, err := db.LeaseLogin(t.Context(), a.id, 1, time.Now(), until); !leased {
		t.Fatal("no lease:", err)
	}
	r.must(r.refuse(a, "access-1", false))
	if time.Now().Before(until) {
		t.Error("it refreshed under another's lease")
	}
	r.has(a, "access-2")
}

func TestTokenIsRenewedBeforeUse(t *testing.T) {
	r := newRig(t, "")
	r.set(func() { r.life = -1 })
	a := r.process("")
	r.logIn(a)
	r.set(func() { r.life = 3600 })
	r.has(a, "access-2")
	r.has(a, "access-2")
}

func TestServerThatRefusesEveryTokenCostsOneRefresh(t *testing.T) {
	r := newRig(t, "")
	a := r.process("")
	r.logIn(a)
	r.must(r.refuse(a, "access-1", false))
	r.fails(r.refuse(a, "access-2", true), "maitre login s")
	r.fails(r.refuse(a, "access-2", false), "maitre login s")
	r.has(a, "access-2")
}

func TestTokenServesWhileTheStoreIsAway(t *testing.T) {
	r := newRig(t, "")
	a := r.process("")
	r.logIn(a)
	r.must(a.keeper.options.Store.Close())
	a.checkAt = time.Now()
	r.has(a, "access-1")
}

func TestAccountsDoNotCross(t *testing.T) {
	r := newRig(t, "")
	alice := r.process("alice")
	r.logIn(alice)
	r.has(r.process("bob"), "")
	r.has(r.process(""), "")
	moved := *r.cfg.Servers[0]
	moved.URL = strings.Replace(moved.URL, "/mcp", "/other", 1)
	r.has(alice.keeper.Account(&moved, "alice"), "")

	// Not even for one who can write to the database.
	bob := r.process("bob")
	db, err := bob.keeper.options.Store.Get(t.Context())
	r.must(err)
	row, err := db.Login(t.Context(), alice.id)
	r.must(err)
	r.must(db.SetLogin(t.Context(), bob.id, row.Sealed))
	r.has(bob, "")
}
