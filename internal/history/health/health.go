// Package health reports on the servers of every maitre that shares a store.
// Each maitre keeps one row there, and restarts a server when another asks it to.
package health

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

// The kinds of Runner.
const (
	KindStdio   = "stdio"
	KindHTTP    = "http"
	KindConsole = "console" // it serves no MCP client
)

const maxClientName = 100

// ErrNotRunning says that a restart names a maitre or a server that is not running.
var ErrNotRunning = errors.New("it is not running")

// A Runner is one running maitre, with the health of its servers. It holds no secret.
type Runner struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Client  string    `json:"client"`  // on stdio, once it has spoken
	Address string    `json:"address"` // otherwise
	Console bool      `json:"console"` // it serves one that someone may use, whatever its kind
	Profile string    `json:"profile"`
	Config  string    `json:"config"`
	Pid     int       `json:"pid"`
	Started time.Time `json:"started"`
	Self    bool      `json:"self"`
	Servers []Server  `json:"servers"`
}

// A Server is the state of one upstream server. Its fields are those of upstream.Health.
type Server struct {
	Name       string        `json:"name"`
	State      string        `json:"state"`
	Since      time.Time     `json:"since"`
	Revision   wire.Revision `json:"revision"`
	Tools      int           `json:"tools"`
	Pid        int           `json:"pid"`
	Restarts   int           `json:"restarts"`
	Failure    string        `json:"failure"`
	Stderr     string        `json:"stderr"`
	PerSession bool          `json:"per_session"`
	Copy       bool          `json:"copy"`
	Client     string        `json:"client"`
	Inert      bool          `json:"inert"`
}

// A Source is the gateway whose servers are reported on.
type Source interface {
	Servers() []Server // not yet redacted
	ClientName() string
	StatusVersion() int64 // grows whenever Servers may have changed
	Restart(server string) bool
}

// A Monitor publishes this maitre's health, and reads the others'.
type Monitor struct {
	Config func() *config.Config
	Store  *store.Lazy
	Logger *slog.Logger

	self atomic.Pointer[publisher] // nil until Publish
}

// Runners returns this maitre, then the others that share its store, oldest first.
// If the store fails, it still returns this one.
func (m *Monitor) Runners(ctx context.Context) ([]Runner, error) {
	var runners []Runner
	if self := m.self.Load(); self != nil {
		runners = append(runners, self.report())
		runners[0].Self = true
	}
	published, err := m.published(ctx)
	return append(runners, slices.DeleteFunc(published, func(r Runner) bool { return m.isSelf(r.ID) })...), err
}

// HasConsole reports whether some maitre of this config, this one included, serves a console that someone may use.
func (m *Monitor) HasConsole(ctx context.Context) (bool, error) {
	if self := m.self.Load(); self != nil && self.hasConsole() {
		return true, nil
	}
	runners, err := m.published(ctx)
	return slices.ContainsFunc(runners, func(r Runner) bool { return r.Console && config.SameID(r.Config, m.Config().ID()) }), err
}

func (m *Monitor) isSelf(id string) bool {
	self := m.self.Load()
	return self != nil && self.runner.ID == id
}

func (m *Monitor) published(ctx context.Context) ([]Runner, error) {
	s, err := m.Store.Get(ctx)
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

// Restart has a runner start one of its servers afresh. Another process does so when it next polls the store.
func (m *Monitor) Restart(ctx context.Context, runner, server string) error {
	unknown := fmt.Errorf("cannot restart server %q of maitre %q: %w", server, runner, ErrNotRunning)
	if m.isSelf(runner) {
		if m.self.Load().source.Restart(server) {
			return nil
		}
		return unknown
	}
	runners, err := m.published(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(runners, func(r Runner) bool {
		return r.ID == runner && slices.ContainsFunc(r.Servers, func(s Server) bool { return s.Name == server })
	}) {
		return unknown
	}
	s, err := m.Store.Get(ctx)
	if err != nil {
		return err
	}
	return s.AskRestart(ctx, runner, server)
}
