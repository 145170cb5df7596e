package app

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// followConfig applies each save of the config until the returned function is called.
func (a *App) followConfig(g *gateway.Gateway) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		config.Watch(ctx, a.Config(), func(cfg *config.Config, err error) { a.reload(g, cfg, err) })
	}()
	return func() {
		cancel()
		<-done
	}
}

func (a *App) reload(g *gateway.Gateway, cfg *config.Config, err error) {
	if err == nil {
		_, err = cfg.Profile(a.options.Profile)
	}
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			a.options.Logger.Error(strings.TrimSpace(line))
		}
		a.options.Logger.Warn("the config was not reloaded; the last good one stays in use")
		return
	}
	a.cfg.Store(cfg)
	a.logWarnings(cfg)
	g.Apply(cfg)
	a.options.Logger.Info("reloaded " + cfg.Path)
}

// refuseSelfStart ends what would be an endless chain of maitres.
func (a *App) refuseSelfStart() error {
	path := a.Config().Path
	own, err := os.Stat(path)
	for parent := range strings.Lines(os.Getenv(upstream.LineageVariable)) {
		if other, otherErr := os.Stat(strings.TrimSuffix(parent, "\n")); err == nil && otherErr == nil && os.SameFile(own, other) {
			return fmt.Errorf("%s lists maitre itself as a server; remove that entry, or give it another --config", path)
		}
	}
	return nil
}
