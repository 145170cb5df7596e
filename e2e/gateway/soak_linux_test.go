//go:build release

package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const (
	soakClients = 50
	soakCalls   = 100_000
	soakServers = 4
	soakKills   = 12
)

// A footprint is what a running maitre holds.
type footprint struct{ goroutines, descriptors, processes int }

func (r *rig) footprint() footprint {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.process.PID))
	check(r.t, err)
	_, health := fetch(r.t, http.MethodGet, r.url("/healthz"), nil, "")
	return footprint{health.Get("goroutines").Int(), len(descriptors), descendants(r.process.PID)}
}

// descendants counts the processes under one, zombies included.
func descendants(root int) int {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:])); len(fields) > 1 {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(fields[1])
			children[parent] = append(children[parent], pid)
		}
	}
	family := []int{root}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return len(family) - 1
}

// A soak counts what became of its calls.
type soak struct {
	servers                []*fixture.Server
	runs                   []atomic.Int32 // how often each call reached a server
	next, answered, failed atomic.Int64
	kills                  atomic.Int64
}

// TestSoak is not parallel, so that it starves no test that has a time limit.
func TestSoak(t *testing.T) {
	r := &rig{t: t, env: testenv.Env(t), settings: []string{"list_wait: 25s"}}
	s := &soak{runs: make([]atomic.Int32, soakCalls)}
	for i := range soakServers {
		name := fmt.Sprint("s", i)
		server := r.add(name, []peer{legacyStdio, modernStdio}[i%2]).Tool("count", func(q *fixture.Request) {
			s.runs[q.Arg("n").Int()].Add(1)
			q.ReplyText(name + " " + string(q.Arg("n")))
		})
		server.Off = true
		s.servers = append(s.servers, server)
	}
	r.awaitServers()
	before := r.restingFootprint()

	var clients []*rawclient.Client
	for i := range soakClients {
		clients = append(clients, r.connectAs([]peer{legacyHTTP, modernHTTP, legacySSE}[i%3], rawclient.Options{Unrecorded: true}))
	}
	var work sync.WaitGroup
	for _, c := range clients {
		work.Go(func() { s.call(t, c) })
	}
	work.Wait()
	for _, c := range clients {
		equal(t, "second or unasked replies", c.Strays(), 0)
		c.Close()
	}
	s.verify(t)

	r.awaitServers()
	var after footprint
	defer func() { t.Logf("before %+v, after %+v", before, after) }()
	eventually(t, "maitre holds no more than it did", func() bool {
		after = r.footprint()
		return after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.processes == before.processes
	})
}

func (r *rig) awaitServers() {
	c := r.connectAs(legacyHTTP, rawclient.Options{Unrecorded: true})
	defer c.Close()
	for i := range soakServers {
		eventually(r.t, "the server is up", func() bool { return succeeded(c.CallTool(fmt.Sprintf("s%d-echo", i), "{}")) })
	}
}

// restingFootprint waits until two looks in a row agree.
func (r *rig) restingFootprint() (now footprint) {
	eventually(r.t, "maitre is at rest", func() bool {
		last := now
		time.Sleep(200 * time.Millisecond)
		now = r.footprint()
		return now == last && now.goroutines > 0
	})
	return now
}

// call takes numbered calls until none is left. At even intervals it first kills a server.
func (s *soak) call(t *testing.T, c *rawclient.Client) {
	for n := int(s.next.Add(1) - 1); n < soakCalls && !t.Failed(); n = int(s.next.Add(1) - 1) {
		random := rand.New(rand.NewPCG(1, uint64(n)))
		if interval := soakCalls / soakKills; n%interval == interval/2 {
			s.kill(random)
		}
		name := fmt.Sprint("s", random.IntN(soakServers))
		switch reply := c.CallTool(name+"-count", rpc.F(`{"n":%d}`, n)); {
		case succeeded(reply) && reply.Text() == fmt.Sprint(name, " ", n):
			s.answered.Add(1)
		case reply.Result.Get("isError") == "true" && strings.Contains(reply.Text(), name):
			s.failed.Add(1)
			time.Sleep(50 * time.Millisecond) // or a server that is down would use up the calls
		default:
			t.Errorf("call %d to %s got %s", n, name, reply)
		}
	}
}

func (s *soak) kill(random *rand.Rand) {
	for _, i := range random.Perm(soakServers) {
		if live := s.servers[i].Live(); len(live) > 0 && syscall.Kill(live[0].PID, syscall.SIGKILL) == nil {
			s.kills.Add(1)
			return
		}
	}
}

func (s *soak) verify(t *testing.T) {
	t.Logf("%d calls answered, %d failed over %d kills", s.answered.Load(), s.failed.Load(), s.kills.Load())
	equal(t, "replies", s.answered.Load()+s.failed.Load(), soakCalls)
	if s.answered.Load() < soakCalls/2 || s.kills.Load() < soakKills/2 {
		t.Error("too few calls answered, or too few kills, to prove anything")
	}
	for n := range s.runs {
		if runs := s.runs[n].Load(); runs > 1 {
			t.Fatalf("call %d ran %d times", n, runs)
		}
	}
}
