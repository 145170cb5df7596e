// Package app assembles a running maitre from a config.
package app

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// Options are what a maitre needs besides its config.
type Options struct {
	DataDir string // empty keeps nothing between runs
	Logger  *slog.Logger
}

// An App is one maitre. Its servers start with the first method that needs
// them, which also decides whom they are for; Close stops them.
type App struct {
	cfg     *config.Config
	options Options

	once    sync.Once
	gateway *gateway.Gateway
}

// New logs the config's warnings, and starts nothing.
func New(cfg *config.Config, options Options) *App {
	for _, warning := range cfg.Warnings {
		options.Logger.Warn(warning.String())
	}
	return &App{cfg: cfg, options: options}
}

func (a *App) start(mode upstream.Mode) *gateway.Gateway {
	a.once.Do(func() {
		options := gateway.Options{Mode: mode, Logger: a.options.Logger}
		if a.options.DataDir != "" {
			options.CacheDir = filepath.Join(a.options.DataDir, "catalogs")
		}
		a.gateway = gateway.New(a.cfg, options)
	})
	return a.gateway
}

// Close stops the servers and waits until they have gone.
func (a *App) Close() {
	a.once.Do(func() {})
	if a.gateway != nil {
		a.gateway.Close()
	}
}

// ServeStdio serves one client until its input or ctx ends.
func (a *App) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return a.start(upstream.OneClient).ServeStdio(ctx, in, out)
}

// Inspect starts every enabled server and waits until each is up or has failed.
func (a *App) Inspect(ctx context.Context) (*menu.Menu, []upstream.Status) {
	g := a.start(upstream.OnDemand)
	client := g.NewLocal(gateway.LocalOptions{Name: "maitre"})
	defer client.Close()
	return client.Inspect(ctx), g.Statuses()
}

// CallTool makes one call. Where the cache knows the tool, only its server is started.
func (a *App) CallTool(ctx context.Context, name string, arguments, meta wire.Value) (wire.Value, error) {
	client := a.start(upstream.OnDemand).NewLocal(gateway.LocalOptions{Name: "maitre call"})
	defer client.Close()
	params := wire.Object{}.Set("name", wire.String(name)).Set("arguments", arguments.Compact()).Set("_meta", meta.Compact())
	return client.Request(ctx, wire.ToolsCall, params.Encode())
}
