package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// The kinds of Runner.
const (
	KindStdio   = "stdio"
	KindHTTP    = "http"
	KindConsole = "console" // it serves no MCP client
)

const (
	stderrLines   = 50
	maxClientName = 100
)

// ErrNotRunning says that a restart has nobody to go to.
var ErrNotRunning = errors.New("it is not running")

// A Runner is one running maitre, with the health of its servers. It holds no secret.
type Runner struct {
	ID      string         `json:"id"`
	Kind    string         `json:"kind"`
	Client  string         `json:"client"`  // on stdio, once it has spoken
	Address string         `json:"address"` // otherwise
	Console bool           `json:"console"` // it serves one that someone may use, whatever its kind
	Profile string         `json:"profile"`
	Config  string         `json:"config"`
	Pid     int            `json:"pid"`
	Started time.Time      `json:"started"`
	Self    bool           `json:"self"`
	Servers []ServerHealth `json:"servers"`
}

// ServerHealth is an upstream.Health as it is published.
type ServerHealth struct {
	Name       string         `json:"name"`
	State      upstream.State `json:"state"`
	Since      time.Time      `json:"since"`
	Revision   wire.Revision  `json:"revision"`
	Tools      int            `json:"tools"`
	Pid        int            `json:"pid"`
	Restarts   int            `json:"restarts"`
	Failure    string         `json:"failure"`
	Stderr     string         `json:"stderr"`
	PerSession bool           `json:"per_session"`
	Copy       bool           `json:"copy"`
	Client     string         `json:"client"`
	Inert      bool           `json:"inert"`
}

func (r Routes) kind() string {
	if r.MCP {
		return KindHTTP
	}
	return KindConsole
}

// describe fills in what changes while a runner runs.
func (a *App) describe(g *gateway.Gateway, r Runner) Runner {
	cfg := a.Config()
	clientName := func(given string) string { return fmt.Sprintf("%.*s", maxClientName, cfg.Redact(given)) }
	r.Client, r.Config, r.Servers = clientName(g.ClientName()), a.ConfigID(), []ServerHealth{}
	r.Console = a.canDecide()
	for _, h := range g.Health() {
		server := ServerHealth{
			Name: h.Server, State: h.State, Since: h.Since, Revision: h.Revision, Tools: h.Tools, Pid: h.Pid, Restarts: h.Restarts,
			PerSession: h.PerSession, Copy: h.Copy, Client: clientName(h.Client), Inert: h.Inert,
			// A server may have inherited the secrets of others.
			Stderr: cfg.Redact(strings.Join(h.Stderr[max(0, len(h.Stderr)-stderrLines):], "\n")),
		}
		if h.Err != nil {
			server.Failure = cfg.Redact(h.Err.Error())
		}
		r.Servers = append(r.Servers, server)
	}
	return r
}

// Runners returns this maitre, then the others that share its store, oldest first.
// If the store fails, it still returns this one.
func (a *App) Runners(ctx context.Context) ([]Runner, error) {
	var runners []Runner
	if self := a.self.Load(); self != nil {
		runners = append(runners, a.describe(a.gateway.Load(), *self))
		runners[0].Self = true
	}
	published, err := a.publishedRunners(ctx)
	for _, other := range published {
		if !a.isSelf(other.ID) {
			runners = append(runners, other)
		}
	}
	return runners, err
}

// SharesConfig reports whether a runner serves the same file as this maitre.
func (a *App) SharesConfig(r Runner) bool { return config.SameID(r.Config, a.ConfigID()) }

func (a *App) isSelf(id string) bool {
	self := a.self.Load()
	return self != nil && self.ID == id
}

func (a *App) publishedRunners(ctx context.Context) ([]Runner, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.Runners(ctx, time.Now())
	runners := make([]Runner, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Report, &runners[i]); err != nil {
			return nil, fmt.Errorf("runner %s in the store: %w", row.ID, err)
		}
	}
	slices.SortFunc(runners, func(a, b Runner) int { return a.Started.Compare(b.Started) })
	return runners, err
}

// Restart has a runner start one of its servers afresh. Another process does so at its next look at the store.
func (a *App) Restart(ctx context.Context, runner, server string) error {
	unknown := fmt.Errorf("cannot restart server %q of maitre %q: %w", server, runner, ErrNotRunning)
	if a.isSelf(runner) {
		if a.gateway.Load().Restart(server) {
			return nil
		}
		return unknown
	}
	runners, err := a.publishedRunners(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(runners, func(r Runner) bool {
		return r.ID == runner && slices.ContainsFunc(r.Servers, func(s ServerHealth) bool { return s.Name == server })
	}) {
		return unknown
	}
	s, err := a.Store(ctx)
	if err != nil {
		return err
	}
	return s.AskRestart(ctx, runner, server)
}

// Stopping is closed once this maitre has been told to stop.
func (a *App) Stopping() <-chan struct{} { return a.start(upstream.OnDemand).Draining() }
