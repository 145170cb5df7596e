package app

import (
	"context"
	"fmt"

	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// Store opens the store if need be.
func (a *App) Store(ctx context.Context) (*store.Store, error) { return a.store.Get(ctx) }

// CheckStore says what is wrong with the database, if there is one yet.
func (a *App) CheckStore(ctx context.Context) error {
	if a.store.Absent() {
		return nil
	}
	s, err := a.Store(ctx)
	if err != nil {
		return err
	}
	return s.Check(ctx)
}

// Statuses returns each server's health, in the config's order.
func (a *App) Statuses() []upstream.Status { return a.start(upstream.OnDemand).Statuses() }

// NewClient opens a session from inside this process. The caller closes it.
func (a *App) NewClient(options gateway.LocalOptions) *gateway.Local {
	return a.start(upstream.OnDemand).NewLocal(options)
}

// Menu returns a profile's menu as a client would get it now.
func (a *App) Menu(ctx context.Context, profile string) *menu.Menu {
	client := a.NewClient(gateway.LocalOptions{Profile: profile})
	defer client.Close()
	return client.Menu(ctx)
}

// Generation grows whenever a menu may have changed.
func (a *App) Generation() int64 { return a.start(upstream.OnDemand).Generation() }

// Profiles returns the names of those that a client may choose.
func (a *App) Profiles() []string {
	names := []string{}
	for _, profile := range a.Config().Profiles {
		if a.options.Profile == "" {
			names = append(names, profile.Name)
		}
	}
	return names
}

// CheckProfile says why a profile is not served. The empty name always is.
func (a *App) CheckProfile(name string) error {
	if only := a.options.Profile; only != "" && name != "" && name != only {
		return fmt.Errorf("this maitre was started with --profile %s, and serves no other", only)
	}
	_, err := a.Config().Profile(name)
	return err
}
