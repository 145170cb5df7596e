package app

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
)

func TestABadSaveLeavesTheLastGoodConfig(t *testing.T) {
	guarded := &config.Config{Auth: new(config.Auth)}
	r, applied := newReloader(guarded, Options{Logger: slog.New(slog.DiscardHandler)}), 0
	r.notify(func(*config.Config) { applied++ }, true)
	if r.apply(nil, errors.New("bad YAML")) == nil || r.apply(new(config.Config), nil) == nil || r.err == nil || r.current.Load() != guarded {
		t.Error("a config that does not load, or that has lost its auth, was applied")
	}
	next := &config.Config{Auth: new(config.Auth)}
	if err := r.apply(next, nil); err != nil || r.err != nil || r.current.Load() != next || applied != 1 {
		t.Errorf("a good config: %v, with %d applied", err, applied)
	}
}
