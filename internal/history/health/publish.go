package health

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	firstPoll    = 300 * time.Millisecond // so that opening the store delays no first reply
	pollEvery    = 750 * time.Millisecond
	heartbeat    = 10 * time.Second
	rowTTL       = 25 * time.Second // how long a killed maitre stays listed
	afterFailure = 10 * time.Second
	withdrawWait = 500 * time.Millisecond
)

// A publisher keeps one runner's row in the store, and carries out the restarts asked for there.
type publisher struct {
	monitor *Monitor
	source  Source
	runner  Runner // the fields that never change

	// These belong to its goroutine. The last three are as of the last write.
	store   *store.Store // nil until it has opened
	pulse   int64
	client  string
	written time.Time
}

// Publish keeps this maitre's row in the store until stop is called. The caller
// sets the runner's Kind, Address, Profile and Console.
func (m *Monitor) Publish(source Source, runner Runner) (stop func()) {
	runner.ID, runner.Pid, runner.Started = rand.Text(), os.Getpid(), time.Now()
	p := &publisher{monitor: m, source: source, runner: runner}
	m.self.Store(p)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.run(ctx)
	}()
	return func() {
		cancel()
		select {
		case <-done:
		case <-time.After(withdrawWait): // the row will expire
		}
	}
}

func (p *publisher) run(ctx context.Context) {
	defer p.withdraw()
	timer := time.NewTimer(firstPoll)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		timer.Reset(pollEvery)
		if err := p.poll(ctx); err != nil && ctx.Err() == nil {
			p.monitor.Logger.Debug("the servers' health is not published: " + err.Error())
			timer.Reset(afterFailure)
		}
	}
}

func (p *publisher) poll(ctx context.Context) (err error) {
	if p.store == nil {
		if p.store, err = p.monitor.Store.Get(ctx); err != nil {
			return err
		}
		if err := p.store.Adopt(ctx, p.monitor.Config().ID()); err != nil {
			return err
		}
	}
	asked, err := p.store.TakeRestarts(ctx, p.runner.ID)
	if err != nil {
		return err
	}
	for _, server := range asked {
		p.source.Restart(server)
	}
	// The wall clock, by which rows expire, also runs while the machine sleeps.
	pulse, client, now := p.source.StatusVersion(), p.source.ClientName(), time.Now().Round(0)
	if pulse == p.pulse && client == p.client && now.Sub(p.written).Abs() < heartbeat {
		return nil
	}
	runner := p.report()
	report, err := json.Marshal(runner)
	if err != nil {
		return err
	}
	if err := p.store.PutRunner(ctx, store.Runner{ID: runner.ID, Config: runner.Config, Report: report}, now.Add(rowTTL)); err != nil {
		return err
	}
	p.pulse, p.client, p.written = pulse, client, now
	return nil
}

func (p *publisher) withdraw() {
	if p.store == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), withdrawWait)
	defer cancel()
	_ = p.store.RemoveRunner(ctx, p.runner.ID) // failing that, the row expires
}

// hasConsole is false under auth without admins, where nobody can sign in.
func (p *publisher) hasConsole() bool {
	settings := p.monitor.Config().Auth
	return p.runner.Console && (settings == nil || settings.Admins != nil)
}

// report returns the runner as it is now. It redacts every secret of the config, since a server may have inherited another's.
func (p *publisher) report() Runner {
	cfg, r := p.monitor.Config(), p.runner
	clientName := func(given string) string { return fmt.Sprintf("%.*s", maxClientName, cfg.Redact(given)) }
	r.Client, r.Config, r.Console, r.Servers = clientName(p.source.ClientName()), cfg.ID(), p.hasConsole(), []Server{}
	for _, s := range p.source.Servers() {
		s.Client, s.Stderr, s.Failure = clientName(s.Client), cfg.Redact(s.Stderr), cfg.Redact(s.Failure)
		r.Servers = append(r.Servers, s)
	}
	return r
}
