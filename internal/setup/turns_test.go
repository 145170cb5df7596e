package setup

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
)

// withTwoClients gives each a server of one name and its own secret, and one in common.
func withTwoClients(t *testing.T) (home, []Target) {
	h := newHome(t, "linux")
	targets := []Target{h.target("cursor"), h.target(gemini)}
	for _, target := range targets {
		h.write(target.File, `{"mcpServers": {"common": {"command": "c", "args": ["8080"]}, "off": {"command": "o", "disabled": true},
			"notes": {"command": "notes", "env": {"API_TOKEN": "secret-of-`+target.Client.ID+`"}}}}`)
	}
	return h, targets
}

func atOnce[T any](t *testing.T, items []T, do func(T) error) {
	var group sync.WaitGroup
	for _, item := range items {
		group.Go(func() {
			if err := do(item); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestCommandsAtOnceLoseNoUndo(t *testing.T) {
	for range 5 {
		h, targets := withTwoClients(t)
		before := []string{h.read(targets[0].File), h.read(targets[1].File)}
		atOnce(t, targets, func(target Target) error {
			_, err := Init(t.Context(), h.System, h.config, target.File)
			return err
		})
		cfg := h.init()
		if len(cfg.Servers) != 4 || len(cfg.Profiles) != 2 {
			t.Fatal(h.read(h.config))
		}
		atOnce(t, targets, func(target Target) error { _, err := Connect(target, cfg); return err })
		if h.read(targets[0].File) == before[0] || h.read(targets[1].File) == before[1] {
			t.Fatal("a client was not connected")
		}
		atOnce(t, targets, func(target Target) error { _, err := Undo(target); return err })
		if after := []string{h.read(targets[0].File), h.read(targets[1].File)}; !slices.Equal(after, before) {
			t.Fatalf("undo left %s", after)
		}
	}
}

func TestTwoConfigsConnectOneClientAtOnce(t *testing.T) {
	h := newHome(t, "linux")
	targets := []Target{h.target("cursor"), h.target("cursor")}
	targets[1].Config = filepath.Join(h.Home, "other.yaml")
	h.write(targets[0].File, `{"mcpServers": {}}`)
	h.write(targets[0].Config, "")
	h.write(targets[1].Config, "")
	atOnce(t, targets, func(target Target) error { _, err := Connect(target, &config.Config{}); return err })
	_, doc, err := targets[0].open()
	if h.must(err); len(doc.members()) != 2 {
		t.Error(h.read(targets[0].File))
	}
}

func TestAKilledInitImportsNothingTwice(t *testing.T) {
	for name, unwritten := range map[string][]string{
		"after the secrets": {"maitre.yaml", "maitre.private/setup.json"},
		"after the config":  {"maitre.private/setup.json"},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := withTwoClients(t)
			state := func() []string {
				secrets, err := filepath.Glob(filepath.Join(h.Home, "maitre.private", "*.env"))
				h.must(err)
				return append(secrets, h.read(h.config), h.read(filepath.Join(h.Home, "maitre.private", "setup.json")))
			}
			h.init()
			want := state()
			for _, file := range unwritten {
				h.must(os.Remove(filepath.Join(h.Home, file)))
			}
			if h.init(); !slices.Equal(state(), want) {
				t.Errorf("got\n%s\nwant\n%s", state(), want)
			}
		})
	}
}
