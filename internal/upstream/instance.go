package upstream

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A State is where an Instance stands.
type State string

// The states.
const (
	Idle     State = "idle" // not needed yet
	Starting State = "starting"
	Ready    State = "ready"
	Down     State = "down"
)

// A Status is an Instance's health. It holds no secret.
type Status struct {
	Server   string
	State    State
	Err      error
	Stderr   []string
	Revision wire.Revision
	Pid      int
	Since    time.Time
	Restarts int
	Noisy    bool // it writes text that is not MCP on stdout
}

const (
	maxOutputLines = 200
	maxOutputLine  = 2000
	failureLines   = 10
)

// An Instance is one running copy of a server, across its restarts. Its one
// goroutine, supervise, starts at the first need and is ended by Close.
type Instance struct {
	settings       *atomic.Pointer[config.Server] // replaced by a reload that needs no restart; shared with private copies
	lineage        string                         // see LineageVariable
	after          <-chan struct{}                // the first start waits for this, if it is set
	maxMessageSize int64
	cacheDir       string // empty keeps no catalog
	logger         *slog.Logger
	changed        func(*Instance)            // told of each new catalog
	repeated       func(*Instance, wire.List) // told of an announced change that changed nothing
	sampler        Sampler
	dialer         Dialer
	logins         *oauth.Keeper
	listOnly       bool              // stop once the catalog is known
	quiet          bool              // whoever started it reports its failure
	manyClients    bool              // its pool serves them
	owner          *Owner            // nil unless it is a copy
	user           *auth.Identity    // whom a copy was started for, if that is known
	claimed        map[string]string // the headers that their claims fill

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	wake    chan struct{} // asks supervise to look at stale, or to retry early

	live      atomic.Pointer[conn] // set while Ready
	catalog   atomic.Pointer[menu.Catalog]
	active    atomic.Int32             // calls in progress
	successor atomic.Pointer[Instance] // set when a reload has replaced it
	intro     atomic.Pointer[introduction]

	pulse *atomic.Int64 // its pool's

	// Once it runs, these are supervise's alone.
	knownLegacy bool
	echoGap     time.Duration // see rest
	saved       *menu.Catalog // what the cache holds

	mu        sync.Mutex    // covers all below
	moved     chan struct{} // closed and replaced at each change of state
	state     State
	since     time.Time
	firstTry  time.Time // zero once the first start has succeeded or failed
	failure   *Failure
	attempts  int // that have ended, either way
	restarts  int
	interrupt context.CancelCauseFunc // ends supervise's turn; see forceRestart
	early     *conn                   // a process started before the client was known
	output    []string
	fresh     int  // how many of those lines are the latest connection's
	named     bool // it has been named as a straggler
	marks     map[string][]wire.HeaderMark
	lists     [len(wire.Lists)]listState
	refresh   *round // the next reading of stale lists
	reading   *round
	logLevel  string
	watchers  map[Topic]map[*Watcher]struct{}
	subscribe sync.Mutex // orders changes to watchers, and is held while the server is told
}

// An introduction says whom the server is for.
type introduction struct {
	client Channel // nil if clients share it
	peer   bridge.Peer
}

func (in *Instance) server() *config.Server { return in.settings.Load() }

// Name returns the server's name in the config.
func (in *Instance) Name() string { return in.server().Name }

// Catalog returns what the server offers, or nil while that is not known.
func (in *Instance) Catalog() *menu.Catalog { return in.catalog.Load() }

// IsReady reports whether a call would be sent at once.
func (in *Instance) IsReady() bool { return in.live.Load() != nil }

// IsLazy reports whether the server should start only at its first call.
func (in *Instance) IsLazy() bool { return in.server().Lazy }

// Status returns the server's health.
func (in *Instance) Status() Status {
	in.mu.Lock()
	defer in.mu.Unlock()
	status := Status{Server: in.Name(), State: in.state, Since: in.since, Restarts: in.restarts, Stderr: in.lastOutput(maxOutputLines)}
	if in.state != Ready && in.failure != nil {
		status.Err = errors.New(in.failure.Reason)
	}
	if c := in.live.Load(); c != nil {
		status.Revision, status.Pid = c.hello.revision, c.pid
		status.Noisy = c.noisy.Load()
	}
	return status
}

// LastFailure says why the server is not ready, as a caller may see it, or returns nil.
func (in *Instance) LastFailure() *Failure {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.failure
}

func (in *Instance) introduction() introduction {
	if intro := in.intro.Load(); intro != nil {
		return *intro
	}
	return introduction{}
}

// introduce says whom the server is for, and lists from the cache. A server
// that has already heard other capabilities is started again.
func (in *Instance) introduce(client Channel, peer bridge.Peer) {
	if !peer.Info.IsObject() || client == nil {
		peer.Info = Identity()
	}
	peer.LogLevel = ""
	if in.intro.Swap(&introduction{client, peer}) == nil {
		in.loadSaved()
	} else if c := in.live.Load(); c != nil && c.isMisinformed() {
		in.Restart()
	}
}

func (c *conn) isMisinformed() bool {
	return c.hello.heard != nil && !bytes.Equal(c.hello.heard, legacyCapabilities(c.in.introduction().peer))
}

// Restart ends the server's connection once its open calls are over, and makes another.
func (in *Instance) Restart() {
	in.mu.Lock()
	if c := in.live.Load(); c != nil {
		in.firstTry = time.Now()
		in.enter(Starting)
		c.retire()
	}
	in.mu.Unlock()
	in.Start()
	in.nudge()
}

// enter needs in.mu held.
func (in *Instance) enter(state State) {
	if state != Ready {
		in.live.Store(nil)
	}
	in.state, in.since = state, time.Now()
	in.pulse.Add(1)
	close(in.moved)
	in.moved = make(chan struct{})
}

func (in *Instance) nudge() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// Close stops the server, failing its open calls, and waits until it has gone.
func (in *Instance) Close() {
	in.mu.Lock()
	in.stop()
	in.mu.Unlock()
	in.running.Wait()
	if c := in.takeEarlyProcess(); c != nil {
		c.close()
	}
}

// BeginCall keeps a reload from stopping the instance until EndCall is called.
func (in *Instance) BeginCall() { in.active.Add(1) }

// EndCall ends a BeginCall.
func (in *Instance) EndCall() { in.active.Add(-1) }

// retire is Close once the open calls have ended.
func (in *Instance) retire() {
	// The first pause is for a call that has found this instance, and is about to use it.
	for pause(in.ctx, 20*time.Millisecond) && in.active.Load() > 0 {
		continue
	}
	in.Close()
}

func (in *Instance) keepOutput(line string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.output) == 2*maxOutputLines {
		in.output = slices.Delete(in.output, 0, maxOutputLines)
	}
	if len(line) > maxOutputLine {
		line = in.server().Redact(line) // before the cut, which might halve a secret
		line = strings.Clone(line[:min(len(line), maxOutputLine)]) + "…"
	}
	in.output, in.fresh = append(in.output, line), in.fresh+1
	in.pulse.Add(1)
	in.debug(line)
}

func (in *Instance) debug(line string) {
	if in.logger.Enabled(in.ctx, slog.LevelDebug) {
		in.logger.Debug(in.Name() + ": " + in.server().Redact(line))
	}
}

// lastOutput needs in.mu held.
func (in *Instance) lastOutput(count int) []string {
	lines := slices.Clone(in.output[max(0, len(in.output)-count):])
	secrets := redact.New(in.server().Secrets...)
	for i, line := range lines {
		lines[i] = secrets.Text(line)
	}
	return lines
}

// explain turns a cause into what a caller may see.
func (in *Instance) explain(cause error, withOutput bool) *Failure {
	failure := &Failure{Server: in.Name(), Reason: in.server().Redact(cause.Error()), Login: neededLogin(cause)}
	if failure.Login != nil {
		failure.Reason = failure.Login.Error() // at whichever step it showed
	}
	if !withOutput {
		return failure
	}
	// What a shared server writes may be about any caller's request, so it is for the operator alone.
	if words := in.lastWords(); in.manyClients && !in.isCopy() {
		failure.stderrWithheld = len(words) > 0
	} else {
		failure.Stderr = words
	}
	return failure
}

// lastWords returns the end of what the latest connection's process wrote.
func (in *Instance) lastWords() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.lastOutput(min(failureLines, in.fresh))
}

func (in *Instance) warn(text string) {
	in.logger.Warn((&Failure{Server: in.Name(), Reason: in.server().Redact(text)}).Error())
}
