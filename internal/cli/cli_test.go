package cli

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/config"
)

func TestAddress(t *testing.T) {
	for _, c := range []struct {
		flags       listenFlags
		listen, url string
	}{
		{listenFlags{http: "8080"}, "127.0.0.1:8080", "http://127.0.0.1:8080/mcp"},
		{listenFlags{http: ":8080", insecure: true}, "127.0.0.1:8080", "http://127.0.0.1:8080/mcp"},
		{listenFlags{http: "LocalHost:0"}, "127.0.0.1:0", "http://127.0.0.1:0/mcp"},
		{listenFlags{http: "[::1]:80"}, "[::1]:80", "http://[::1]:80/mcp"},
		{listenFlags{http: "0.0.0.0:80", insecure: true}, "0.0.0.0:80", "http://127.0.0.1:80/mcp"},
	} {
		addr, err := c.flags.address(new(config.Config))
		if err != nil || addr.String() != c.listen || addr.url() != c.url {
			t.Errorf("%+v gives %s, %s, %v; want %s, %s", c.flags, addr, addr.url(), err, c.listen, c.url)
		}
	}
	guarded := &config.Config{Auth: new(config.Auth), HTTP: config.HTTP{TLS: new(config.TLS)}}
	if addr, err := (&listenFlags{http: "0.0.0.0:443"}).address(guarded); err != nil || addr.url() != "https://127.0.0.1:443/mcp" {
		t.Errorf("with auth and TLS: %s, %v", addr.url(), err)
	}
	for want, texts := range map[string][]string{
		"beyond loopback": {"0.0.0.0:80", "[::]:80", "192.0.2.1:80", "localhost.example:80", "0:80"},
		"not an address":  {"", ":", "localhost", "65536", "-1", ":http", "::1", "http://127.0.0.1:80"},
	} {
		for _, text := range texts {
			if _, err := (&listenFlags{http: text}).address(new(config.Config)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("--http %q gives %v, want %q", text, err, want)
			}
		}
	}
}

func TestLogRecordsCannotBeForged(t *testing.T) {
	var out strings.Builder
	logger := slog.New(newLogHandler(&out, slog.LevelInfo)).With("server", "a").WithGroup("call")
	logger.Debug("unseen")
	logger.Warn("one\nerror: forged", "why", "two words", slog.Group("in", "n", 1), "raw", "\x1b")
	want := "warning: one\n" + `  error: forged server=a call.why="two words" call.in.n=1 call.raw=\x1b` + "\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestLogQueueDropsRatherThanWaits(t *testing.T) {
	reader, writer := io.Pipe()
	queue := &logQueue{w: writer}
	line := strings.Repeat("x", 1023) + "\n"
	const lines = 3 * logQueueBytes / 1024
	for range lines {
		if _, err := queue.Write([]byte(line)); err != nil {
			t.Fatal(err)
		}
	}
	queue.mu.Lock()
	emptied := queue.emptied
	queue.mu.Unlock()
	go func() {
		<-emptied
		writer.Close()
	}()
	data, _ := io.ReadAll(reader)
	kept := strings.Count(string(data), line)
	if kept < lines/3 || kept == lines || !strings.Contains(string(data), "warning: dropped ") {
		t.Errorf("kept %d of %d lines; the log ends %q", kept, lines, data[max(0, len(data)-80):])
	}
}

func TestEveryCommandHasOneExampleThatItAccepts(t *testing.T) {
	word := regexp.MustCompile(`"[^"]*"|\S+`)
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Hidden || cmd.Name() == "completion" { // its help is cobra's
			return
		}
		line, _, _ := strings.Cut(cmd.Example, " #")
		line, _, _ = strings.Cut(line, " >")
		if !strings.HasPrefix(line, "  "+cmd.CommandPath()) || strings.Contains(cmd.Example, "\n") {
			t.Fatalf("%s has the example %q", cmd.CommandPath(), cmd.Example)
		}
		found, args, err := newRoot().Find(word.FindAllString(line, -1)[1:])
		if err == nil {
			err = errors.Join(found.ParseFlags(args), found.ValidateArgs(found.Flags().Args()), found.ValidateFlagGroups())
		}
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRoot())
}

func TestLintFixIsInTheHistoryThatTheConsoleUndoes(t *testing.T) {
	const before = "servers:\n  s:\n    catalog: tools.json\n"
	const tools = `{"tools": [{"name": "items", "description": "Manage items.",
		"inputSchema": {"type": "object", "properties": {"action": {"type": "string", "enum": ["list", "delete"]}}}}]}`
	dir := t.TempDir()
	cfg := &config.Config{Path: filepath.Join(dir, "maitre.yaml")}
	if err := errors.Join(os.WriteFile(cfg.Path, []byte(before), 0o600), os.WriteFile(filepath.Join(dir, "tools.json"), []byte(tools), 0o600)); err != nil {
		t.Fatal(err)
	}
	root := newRoot()
	root.SetArgs([]string{"lint", "--fix", "--fail-on", "never", "--config", cfg.Path, "--data-dir", dir})
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	a := app.New(cfg, app.Options{DataDir: dir, Logger: slog.New(slog.DiscardHandler)})
	defer a.Close()
	history, _, err := a.Editor.History(t.Context())
	if err != nil || len(history) == 0 {
		t.Fatalf("the history has %d edits: %v", len(history), err)
	}
	for _, edit := range history {
		plan, err := a.Editor.PlanRevert(t.Context(), edit.ID)
		if err == nil {
			_, err = a.Editor.Apply(t.Context(), "Undo", plan)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if after, _ := os.ReadFile(cfg.Path); string(after) != before {
		t.Errorf("after undoing, the config is\n%s", after)
	}
}
