package config

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// watching runs Watch on a fake clock. Its wait lets time pass and returns what was told meanwhile.
func watching(t *testing.T, text string, describe func(*Config) string, steps func(path string, wait func(time.Duration) []string)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "maitre.yaml")
		write(t, path, text)
		cfg, err := Load(path)
		must(t, err)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		calls := make(chan string, 100)
		go Watch(ctx, cfg, func(c *Config, err error) {
			if err != nil {
				calls <- "error"
			} else {
				calls <- describe(c)
			}
		})
		synctest.Wait()
		steps(path, func(d time.Duration) (told []string) {
			time.Sleep(d)
			for synctest.Wait(); len(calls) > 0; {
				told = append(told, <-calls)
			}
			return told
		})
	})
}

const soon = 400 * time.Millisecond

func firstCommand(c *Config) string { return c.Servers[0].Command }

func withCommand(name string) string { return "servers:\n  a:\n    command: " + name + "\n" }

func TestWatchFollowsEveryWayOfSaving(t *testing.T) {
	watching(t, withCommand("a"), firstCommand, func(path string, wait func(time.Duration) []string) {
		info, _ := os.Stat(path)
		write(t, path, withCommand("b"))
		must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
		equal(t, wait(soon), []string{"b"})

		must(t, fsutil.WriteFile(path, []byte(withCommand("c")), 0o600))
		equal(t, wait(soon), []string{"c"})

		must(t, os.Remove(path))
		equal(t, wait(time.Second), nil)
		for _, part := range []string{"", "servers:\n", "servers:\n  a:\n    command: half"} {
			write(t, path, part)
			equal(t, wait(soon), nil)
		}
		write(t, path, withCommand("d"))
		equal(t, wait(soon), []string{"d"})
		write(t, path, withCommand("d"))
		equal(t, wait(time.Minute), nil)

		if runtime.GOOS != "windows" {
			write(t, path+".2", withCommand("e"))
			must(t, errors.Join(os.Symlink(path+".2", path+".link"), os.Rename(path+".link", path)))
			equal(t, wait(soon), []string{"e"})
		}
	})
}

func TestWatchTellsOfABrokenFileOnce(t *testing.T) {
	watching(t, withCommand("a"), firstCommand, func(path string, wait func(time.Duration) []string) {
		for _, text := range []string{"servers: [\n", "version: 2\n" + withCommand("b"), ""} {
			write(t, path, text)
			equal(t, wait(time.Minute), []string{"error"})
		}
		must(t, os.Remove(path))
		equal(t, wait(time.Minute), []string{"error"})
		write(t, path, withCommand("a"))
		equal(t, wait(soon), []string{"a"})
	})
}

func TestWatchFollowsTheFilesThatTheConfigNames(t *testing.T) {
	var last *Config
	remember := func(c *Config) string { last = c; return c.Servers[0].Env["A"] + c.Servers[1].Command }
	text := "servers: {a: {command: x, env_file: env}, b: {command: '${file:name}'}, c: {catalog: list}}"
	watching(t, text, remember, func(path string, wait func(time.Duration) []string) {
		for _, step := range [][3]string{{"env", "A=1", "1"}, {"name", "x", "1x"}, {"env", "A=2", "2x"}, {"list", "{}", "2x"}} {
			write(t, filepath.Join(filepath.Dir(path), step[0]), step[1])
			equal(t, wait(soon), []string{step[2]})
		}
		before := last.Servers[2]
		write(t, filepath.Join(filepath.Dir(path), "list"), "[]")
		equal(t, wait(soon), []string{"2x"})
		equal(t, last.Servers[2].Identity() == before.Identity(), false)
		equal(t, last.Servers[2].StableIdentity(), before.StableIdentity())
	})
}
