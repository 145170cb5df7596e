package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"time"

	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	firstLook    = 300 * time.Millisecond // so that opening the store delays no first reply
	lookEvery    = 750 * time.Millisecond
	heartbeat    = 10 * time.Second
	reportLife   = 25 * time.Second // how long a killed maitre stays listed
	afterFailure = 10 * time.Second
	farewell     = 500 * time.Millisecond
)

// A publisher keeps one runner's row in the store, and obeys the restarts asked there.
type publisher struct {
	app     *App
	gateway *gateway.Gateway
	self    Runner
	store   *store.Store // nil until it has opened

	// As of the last write:
	pulse   int64
	client  string
	written time.Time
}

// publishHealth runs a publisher until the returned function is called.
func (a *App) publishHealth(g *gateway.Gateway, kind, address string) (stop func()) {
	self := Runner{ID: rand.Text(), Kind: kind, Address: address, Profile: a.options.Profile, Pid: os.Getpid(), Started: time.Now()}
	a.self.Store(&self)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		(&publisher{app: a, gateway: g, self: self}).run(ctx)
	}()
	return func() {
		cancel()
		select {
		case <-done:
		case <-time.After(farewell): // the row will expire
		}
	}
}

func (p *publisher) run(ctx context.Context) {
	defer p.withdraw()
	timer := time.NewTimer(firstLook)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		timer.Reset(lookEvery)
		if err := p.look(ctx); err != nil && ctx.Err() == nil {
			p.app.options.Logger.Debug("the servers' health is not published: " + err.Error())
			timer.Reset(afterFailure)
		}
	}
}

func (p *publisher) look(ctx context.Context) (err error) {
	if p.store == nil {
		if p.store, err = p.app.Store(ctx); err != nil {
			return err
		}
		if err := p.store.Adopt(ctx, p.app.ConfigID()); err != nil {
			return err
		}
	}
	asked, err := p.store.TakeRestarts(ctx, p.self.ID)
	if err != nil {
		return err
	}
	for _, server := range asked {
		p.gateway.Restart(server)
	}
	// The wall clock, by which rows expire, also runs while the machine sleeps.
	pulse, client, now := p.gateway.Pulse(), p.gateway.ClientName(), time.Now().Round(0)
	if pulse == p.pulse && client == p.client && now.Sub(p.written).Abs() < heartbeat {
		return nil
	}
	runner := p.app.describe(p.gateway, p.self)
	report, err := json.Marshal(runner)
	if err != nil {
		return err
	}
	if err := p.store.PutRunner(ctx, store.Runner{ID: runner.ID, Config: runner.Config, Report: report}, now.Add(reportLife)); err != nil {
		return err
	}
	p.pulse, p.client, p.written = pulse, client, now
	return nil
}

func (p *publisher) withdraw() {
	if p.store == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = p.store.RemoveRunner(ctx, p.self.ID) // failing that, the row expires
}
