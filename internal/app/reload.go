package app

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// followConfig applies each save of the config until the returned function is called.
func (a *App) followConfig() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		config.Watch(ctx, a.Config(), a.applyAndLog)
	}()
	return func() {
		cancel()
		<-done
	}
}

// Reload applies the file as it is now, for a caller that has just written it.
func (a *App) Reload() {
	_ = a.apply(config.Load(a.Config().Path)) // the watcher sees the same save, and logs it
}

// ConfigError says why the file as it was last saved is not in use, or returns nil.
func (a *App) ConfigError() error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	return a.configError
}

func (a *App) apply(cfg *config.Config, err error) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	if err == nil {
		_, err = cfg.Profile(a.options.Profile)
	}
	if err == nil && a.listening.Load() && a.Config().Auth != nil && cfg.Auth == nil {
		err = fmt.Errorf(`%s has lost its "auth", which would let everybody in; if you mean that, restart maitre`, cfg.Path)
	}
	if a.configError = err; err == nil {
		if old := a.Config(); cfg.Store != old.Store || cfg.Replicas != old.Replicas || cfg.Metrics != old.Metrics || (cfg.HTTP.TLS == nil) != (old.HTTP.TLS == nil) {
			a.options.Logger.Warn("a change of store, replicas or metrics, or between HTTP and HTTPS, takes effect at the next start")
		}
		a.cfg.Store(cfg)
		a.gateway.Load().Apply(cfg)
	}
	return err
}

func (a *App) applyAndLog(cfg *config.Config, err error) {
	if err := a.apply(cfg, err); err != nil {
		for line := range strings.Lines(err.Error()) {
			a.options.Logger.Error(strings.TrimSpace(line))
		}
		a.options.Logger.Warn("the config was not reloaded; the last good one stays in use")
		return
	}
	a.logWarnings(cfg)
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
