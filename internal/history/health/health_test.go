package health

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/store"
)

func tempStore(t *testing.T) *store.Lazy {
	db := store.NewLazy(t.TempDir())
	t.Cleanup(func() { _ = db.Close() })
	return db
}

type fakeSource struct{ restarted chan string }

func (fakeSource) Servers() []Server    { return []Server{{Name: "notes", Stderr: "key hunter2hunter2"}} }
func (fakeSource) ClientName() string   { return "editor" }
func (fakeSource) StatusVersion() int64 { return 1 }
func (f fakeSource) Restart(server string) bool {
	f.restarted <- server
	return true
}

func TestAnotherMaitreSeesServersAndRestartsThem(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "hunter2hunter2")
	cfg, err := config.Parse("maitre.yaml", []byte(`servers: {notes: {command: notes, env: {TOKEN: "${NOTES_TOKEN}"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		serving := &Monitor{Config: func() *config.Config { return cfg }, Store: tempStore(t), Logger: slog.New(slog.DiscardHandler)}
		other := &Monitor{Config: serving.Config, Store: serving.Store}
		source := fakeSource{make(chan string, 1)}
		stop := serving.Publish(source, Runner{Kind: KindHTTP, Console: true})
		defer stop()
		time.Sleep(pollEvery)

		runners, err := other.Runners(t.Context())
		if err != nil || len(runners) != 1 || runners[0].Self || runners[0].Client != "editor" || strings.Contains(runners[0].Servers[0].Stderr, "hunter2") {
			t.Fatalf("got %+v, %v", runners, err)
		}
		if found, err := other.HasConsole(t.Context()); !found {
			t.Errorf("the console was not found: %v", err)
		}
		if err := other.Restart(t.Context(), runners[0].ID, "absent"); !errors.Is(err, ErrNotRunning) {
			t.Errorf("restarting an unknown server: %v", err)
		}
		if err := other.Restart(t.Context(), runners[0].ID, "notes"); err != nil || <-source.restarted != "notes" {
			t.Errorf("restarting notes: %v", err)
		}
		stop()
		if runners, err := other.Runners(t.Context()); len(runners) > 0 || err != nil {
			t.Errorf("after it stopped: %+v, %v", runners, err)
		}
	})
}
