package upstream

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func user(name, claims string) *auth.Identity {
	return &auth.Identity{ID: name, Name: name, Claims: wire.Value(claims)}
}

func sessionOf(name string) Owner {
	c := newClient(legacy, name)
	return Owner{Client: c, Peer: c.peer}
}

// listed is start for a server that runs only until its lists are known.
func (r *rig) listed() *Instance {
	defer synctest.Wait()
	return r.start()
}

func (r *rig) copy(base *Instance, owner Owner) *Instance {
	r.Helper()
	in, err := r.pool.Copy(base, owner, func(*Instance) {})
	r.must(err)
	return in
}

func TestEachSessionGetsAProcess(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio, "instances: session").Tool("crash", crash)
		base := r.listed()
		equal(r, "the base", fmt.Sprint(base.PerSession(), base.PerUser(), base.Status().State, len(s.Live())), "true falseidle0")
		bob, ann := r.copy(base, sessionOf("bob")), r.copy(base, sessionOf("ann"))
		r.fails(r.call(bob, "crash").err, "out of cheese") // nobody else's calls are in its stderr
		r.echoes(ann, "echo")
		r.echoes(bob, "echo")
		var rows []string
		for _, h := range r.pool.Health() {
			rows = append(rows, fmt.Sprintf("%s:%s:%d:%v", h.Client, h.State, h.Tools, h.Copy))
		}
		equal(r, "health", fmt.Sprint(rows), "[:idle:2:false ann:ready:2:true bob:ready:2:true]")
		r.pool.Release(bob)
		sleep(time.Second)
		equal(r, "processes", len(s.Live()), 1)
	})
}

func TestACopyPastALimitIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		peer      peer
		instances string
		owner     Owner
		want      string
	}{
		"sessions":         {legacyHTTP, "session", sessionOf("ann"), "end a session, or raise limits.processes"},
		"users' processes": {legacyStdio, "user", Owner{}, "in a minute, or raise limits.processes"},
		"users' sessions":  {legacyHTTP, "user", Owner{}, "limits.user_instances"},
	} {
		bubble(t, func(r *rig) {
			r.settings = "limits: {processes: 1, user_instances: 1}"
			r.add("s", c.peer, "instances: "+c.instances)
			base := r.listed()
			r.copy(base, c.owner)
			_, err := r.pool.Copy(base, c.owner, nil)
			r.fails(err, c.want)
			full, _ := errors.AsType[*FullError](err)
			_, isFailure := errors.AsType[*Failure](err)
			equal(r, name, full.Processes == strings.Contains(c.want, "processes") && isFailure, true)
		})
	}
}

func TestACopyWaitsForTheProcessWhoseSlotItTakes(t *testing.T) {
	bubble(t, func(r *rig) {
		r.settings = "limits: {processes: 1}"
		r.add("s", legacyStdio, "instances: session").Tool("slow", after(5*time.Second, fixture.Echo))
		base := r.listed()
		first := r.copy(base, sessionOf("ann"))
		open := newClient(legacy, "ann").begin(r.Context(), first, "slow")
		r.pool.Release(first)
		r.pool.Release(r.copy(base, sessionOf("bob")))
		got := r.call(r.copy(base, sessionOf("cy")), "echo")
		r.must(errors.Join((<-open).err, got.err))
		equal(r, "the wait", got.took.Round(time.Second), 5*time.Second)
	})
}

func TestAUsersCopySendsTheirClaims(t *testing.T) {
	bubble(t, func(r *rig) {
		r.settings = "auth: {keys: true}"
		s := r.add("s", legacyHTTP, "instances: user", "headers: {X-Team: {from: claim.team}, X-Fixed: same}")
		base, ann := r.listed(), user("ann", `{"team":"red"}`)
		in := r.copy(base, Owner{User: ann})
		r.echoes(in, "echo")
		header := s.Received(wire.ToolsCall)[0].Header
		equal(r, "headers", header.Get("X-Team")+" "+header.Get("X-Fixed"), "red same")
		equal(r, "kind", base.PerUser() && in.IsUsersCopy() && in.User() == ann && !base.IsUsersCopy() && base.User() == nil, true)
		for other, want := range map[*auth.Identity]bool{ann: true, user("ann", `{"team":"red"}`): true, user("ann", `{"team":"blue"}`): false} {
			matches, err := in.MatchesClaims(other)
			r.must(err)
			equal(r, string(other.Claims), matches, want)
		}
		_, err := r.pool.Copy(base, Owner{User: user("bob", "{}")}, nil)
		r.fails(err, "X-Team", "claim.team")
	})
}

func TestAReloadRenewsOnlyCopiesWithSubscriptions(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio, "instances: session")
		base := r.listed()
		watching, idle := r.copy(base, sessionOf("ann")), r.copy(base, sessionOf("bob"))
		_, events := r.watch(watching, doc)
		r.entry("s", "args: [new]")
		base = r.reload()
		equal(r, "the idle copy", r.pool.Renew(idle, base), nil)
		renewed := r.pool.Renew(watching, base)
		sleep(time.Second)
		update(s)
		equal(r, "events", len(events.all()), 1)
		equal(r, "its client", renewed.startedFor(), "ann")
		equal(r, "processes", len(s.Live()), 1)

		equal(r, "once the server has gone", r.pool.Renew(renewed, nil), nil)
		sleep(time.Second)
		equal(r, "processes then", len(s.Live()), 0)
	})
}
