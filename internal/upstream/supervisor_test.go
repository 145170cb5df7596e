package upstream

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestEveryRevisionAndTransportCarriesACall(t *testing.T) {
	each(t, append([]peer{{rpc.Jun2025, "http"}}, everyPeer...), func(r *rig, p peer) {
		r.add("s", p)
		in := r.ready()
		r.echoes(in, "echo")
		status := in.Status()
		equal(r, "state", status.State, Ready)
		equal(r, "revision", string(status.Revision), p.revision)
		equal(r, "has a process", status.Pid != 0, p.transport == "stdio")
		equal(r, "a server's error", wire.CodeOf(r.call(in, "missing").err), wire.CodeInvalidParams)
	})
}

// failing adds a server whose process exits at once while broken is set, and notes each start.
func (r *rig) failing(broken *atomic.Bool) (*fixture.Server, *recorder[time.Time]) {
	starts := new(recorder[time.Time])
	broken.Store(true)
	s := fixture.New(legacy).Tool("crash", crash).Handle(wire.Initialize, func(q *fixture.Request) {
		starts.add(time.Now())
		if broken.Load() {
			crash(q)
		} else {
			q.Default()
		}
	})
	return r.attach("s", s, "stdio", "protocol: legacy"), starts
}

func TestRestartsBackOff(t *testing.T) {
	bubble(t, func(r *rig) {
		r.audit = true
		_, starts := r.failing(new(atomic.Bool))
		in := r.start()
		sleep(4 * time.Minute)
		equal(r, "gaps", gaps(starts.all()), "[100ms 200ms 400ms 800ms 1.6s 3.2s 6.4s 12.8s 25.6s 51.2s 1m0s 1m0s]")
		equal(r, "restarts", in.Status().Restarts, 12)
		equal(r, "state", in.Status().State, Down)
		r.fails(in.Status().Err, "status 3")
		equal(r, "warnings of the same failure", r.logged("out of cheese"), 1)
	})
}

func TestACallCutsTheBackoffToASecond(t *testing.T) {
	bubble(t, func(r *rig) {
		var broken atomic.Bool
		r.failing(&broken)
		in := r.start()
		sleep(30 * time.Second)
		first, second := r.call(in, "echo"), r.call(in, "echo")
		r.fails(first.err, `server "s"`, "status 3")
		equal(r, "the wait long after a failure", first.took, 0)
		equal(r, "the wait right after one", second.took, eagerBackoff)
		broken.Store(false)
		r.echoes(in, "echo")
		equal(r, "last failure", in.LastFailure(), nil)
	})
}

func TestBackoffStartsAfreshOnlyAfterAHealthyRun(t *testing.T) {
	for lasts, want := range map[time.Duration]time.Duration{time.Second: 800 * time.Millisecond, time.Minute: firstBackoff} {
		bubble(t, func(r *rig) {
			var broken atomic.Bool
			r.failing(&broken)
			in := r.start()
			sleep(500 * time.Millisecond) // three failures
			broken.Store(false)
			sleep(lasts)
			r.fails(r.call(in, "crash").err, "status 3")
			equal(r, "the wait", r.call(in, "echo").took, want)
		})
	}
}

func TestACommandReportsAFailureItselfAndDoesNotRetry(t *testing.T) {
	bubble(t, func(r *rig) {
		_, starts := r.failing(new(atomic.Bool))
		r.options.Mode = OnDemand
		in := r.start()
		sleep(maxBackoff - time.Second)
		r.fails(in.LastFailure(), "status 3", "out of cheese")
		equal(r, "starts", len(starts.all()), 1)
		equal(r, "log", r.log.String(), "[]")
	})
}

func TestCrashFailsOpenCallsAndRestarts(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(r *rig, p peer) {
		s := r.add("flaky", p).Tool("crash", crash).Tool("hold", fixture.Hang)
		r.add("other", p)
		in := r.ready()
		bystander := newClient(legacy, "bob").begin(r.Context(), in, "hold")
		err := r.call(in, "crash").err
		r.fails(err, "flaky", "status 3", "its last output is in maitre's log")
		equal(r, "a caller sees a shared server's stderr", strings.Contains(err.Error(), "cheese"), false)
		r.fails((<-bystander).err, "flaky", "status 3")
		r.echoes(r.instance("other"), "echo")
		r.echoes(in, "echo")
		equal(r, "calls that ran", len(s.Received(wire.ToolsCall)), 3)
		equal(r, "stderr", fmt.Sprint(in.Status().Stderr), "[panic: out of cheese]")
	})
}

func TestFault5_2_StartTimeoutEndsAHungServer(t *testing.T) {
	bubble(t, func(r *rig) {
		s := slowStart(r.add("hung", legacyStdio, "start_timeout: 2s"), time.Hour)
		in := r.start()
		got := r.call(in, "echo")
		synctest.Wait()
		r.fails(got.err, "start_timeout")
		equal(r, "the wait", got.took, 2*time.Second)
		equal(r, "tools", tools(in), "")
		equal(r, "the process has ended", s.Sessions()[0].Ended(), true)
		equal(r, "warnings that name the setting", r.logged("start_timeout"), 1)
	})
}

func TestListWaitCountsFromTheStartAndNamesTheServerOnce(t *testing.T) {
	bubble(t, func(r *rig) {
		slowStart(r.add("slow", legacyHTTP), 10*time.Second)
		began, in := time.Now(), r.start()
		sleep(time.Second)
		for range 2 {
			in.AwaitFirstStart(r.Context(), 3*time.Second)
			equal(r, "with a limit", time.Since(began), 3*time.Second)
		}
		equal(r, "warnings", r.logged("list_wait"), 1)
		for range 2 {
			in.AwaitFirstStart(r.Context(), 0)
			equal(r, "without one", time.Since(began), 10*time.Second)
		}
		equal(r, "tools", tools(in), "echo")
	})
}

func TestFault5_3_UpstreamSessionExpires(t *testing.T) {
	bubble(t, func(r *rig) {
		r.audit = true
		s := r.add("s", legacyHTTP)
		in := r.ready()
		for range 3 {
			r.echoes(in, "echo")
			for _, session := range s.Live() {
				session.Forget()
			}
		}
		equal(r, "calls that ran", len(s.Received(wire.ToolsCall)), 3)
		equal(r, "log", r.log.String(), "[]")
	})
}

func TestRestartFailsOpenCallsAndGivesUpAHungStart(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio, "protocol: legacy").Tool("hold", fixture.Hang)
		in := r.ready()
		open, version := newClient(legacy, "ann").begin(r.Context(), in, "hold"), r.pool.StatusVersion()
		slowStart(s, time.Hour)
		equal(r, "found", r.pool.Restart("s"), true)
		r.fails((<-open).err, "restarted from the console")
		synctest.Wait()
		equal(r, "state", in.Status().State, Starting)

		slowStart(s, 0)
		r.pool.Restart("s")
		got := r.call(in, "echo")
		r.must(got.err)
		equal(r, "the wait", got.took, 0)
		equal(r, "restarts", in.Status().Restarts, 2)
		equal(r, "processes", len(s.Live()), 1)
		equal(r, "the version grew", r.pool.StatusVersion() > version, true)
		equal(r, "found another", r.pool.Restart("other"), false)
	})
}

func TestCloseEndsOpenAndWaitingCalls(t *testing.T) {
	bubble(t, func(r *rig) {
		busy := r.add("busy", legacyStdio).Tool("hold", fixture.Hang)
		slow := slowStart(r.add("slow", legacyStdio), time.Hour)
		c := newClient(legacy, "ann")
		open, waiting := c.begin(r.Context(), r.ready(), "hold"), c.begin(r.Context(), r.instance("slow"), "echo")
		impatient, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		equal(r, "a wait that is given up", r.instance("slow").Await(impatient), context.DeadlineExceeded)
		r.pool.Close()
		r.fails((<-open).err, "it was stopped")
		r.fails((<-waiting).err, "it was stopped")
		equal(r, "processes", len(busy.Live())+len(slow.Live()), 0)
	})
}

func TestOneClientsServerIsSpawnedEarlyAndHearsItsCapabilities(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio, "env: {A: b}")
		r.options.Mode = OneClient
		in := r.start()
		synctest.Wait()
		equal(r, "messages before the client spoke", len(s.Entries()), 0)
		env := s.Sessions()[0].Env
		equal(r, "environment", slices.Contains(env, "A=b") && strings.Contains(fmt.Sprint(env), LineageVariable+"="), true)

		c := newClient(legacy, "ann")
		for i, capabilities := range []string{`{"roots":{}}`, `{"roots":{}}`, `{"sampling":{}}`} {
			c.peer.Capabilities = wire.Value(capabilities)
			r.pool.SetClient(c, c.peer)
			r.echoes(in, "echo")
			equal(r, "capabilities", string(s.Live()[0].Capabilities()), capabilities)
			equal(r, "starts", len(s.Sessions()), 1+i/2)
		}
		equal(r, "client", r.pool.Client(), "ann")
	})
}

func TestCapabilitiesThatChangeDuringTheStartAreToldAfresh(t *testing.T) {
	bubble(t, func(r *rig) {
		s := slowStart(r.add("s", legacyStdio), time.Second)
		c := newClient(legacy, "ann")
		in := r.startFor(c)
		synctest.Wait()
		c.peer.Capabilities = wire.EmptyObject
		r.pool.SetClient(c, c.peer)
		r.echoes(in, "echo")
		equal(r, "processes", len(s.Live()), 1)
		equal(r, "capabilities", s.Live()[0].Capabilities(), "{}")
	})
}

func TestAnEarlyProcessEndsWithThePool(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio)
		r.options.Mode = OneClient
		r.start()
		synctest.Wait()
		r.pool.Close()
		equal(r, "ended", s.Sessions()[0].Ended(), true)
	})
}
