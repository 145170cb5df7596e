package upstream

import (
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/config"
)

func TestEveryTransportWorksInMemory(t *testing.T) {
	for _, revision := range []string{rpc.Jun2025, rpc.Modern} {
		synctest.Test(t, func(t *testing.T) {
			n := fixture.NewNetwork(t)
			cfg, err := config.Parse("maitre.yaml", fmt.Appendf(nil, "servers:\n  a: {command: %s}\n  b: {url: %q}\n  c: {url: %q}\n",
				n.Command(fixture.New(revision))[0], n.URL(fixture.New(revision)), n.SSEURL(fixture.New(rpc.Jun2025))))
			if err != nil {
				t.Fatal(err)
			}
			p := NewPool(cfg, Options{Dialer: n, Logger: slog.Default(), Changed: func(*Instance) {}})
			defer p.Close()
			p.Start()
			for _, in := range p.Instances() {
				if err := in.Await(t.Context()); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
