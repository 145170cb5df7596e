package config

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plan(t *testing.T, path string, edits ...Edit) *Change {
	t.Helper()
	change, err := planFile(path, edits)
	must(t, err)
	return change
}

func TestWriteKeepsLinkAndModeAndRefusesAStaleChange(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "dotfiles", "m.yaml"), filepath.Join(dir, "maitre.yaml")
	write(t, file, "pins: warn\n")
	must(t, errors.Join(os.Chmod(file, 0o664), os.Symlink("dotfiles/m.yaml", link)))
	first, stale := plan(t, link, edit("pins", `"block"`)), plan(t, link, edit("list_wait", `"1s"`))
	must(t, first.Write())
	equal(t, errors.Is(stale.Write(), fsutil.ErrChanged), true)
	equal(t, contents(t, file), "pins: block\n")
	entries, _ := os.ReadDir(filepath.Dir(file))
	equal(t, len(entries), 1)
	info, _ := entries[0].Info()
	equal(t, info.Mode(), 0o664)
	cfg, err := Load(link)
	must(t, err)
	equal(t, cfg.Hash, Hash(first.After))

	must(t, fsutil.WriteFile(link, []byte("pins: warn\n"), 0o400))
	mentions(t, plan(t, file, edit("pins", `"block"`)).Write(), "read-only")
	equal(t, contents(t, file), "pins: warn\n")
}

func TestRacingWritersLoseNoEdit(t *testing.T) {
	const writers = 8
	path := filepath.Join(t.TempDir(), "m.yaml")
	write(t, path, "")
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			err := fsutil.ErrChanged
			for errors.Is(err, fsutil.ErrChanged) {
				var change *Change
				if change, err = planFile(path, []Edit{edit(fmt.Sprint("x-", i), "1")}); err == nil {
					err = change.Write()
				}
			}
			equal(t, err, nil)
		})
	}
	group.Wait()
	equal(t, strings.Count(contents(t, path), "\n"), writers)
}

func TestDiffApplies(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	for _, text := range []string{"", "# a\npins: warn", "\ufeff# a\r\npins: warn\r\n"} {
		path := filepath.Join(t.TempDir(), "my maitre.yaml")
		write(t, path, text)
		equal(t, plan(t, path).Diff(), "")
		change := plan(t, path, edit("pins", `"block"`), edit("limits.sessions", "2"))
		git := exec.Command("git", "-c", "core.autocrlf=false", "apply")
		git.Dir, git.Stdin = filepath.Dir(path), strings.NewReader(change.Diff())
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%s\n%s", out, change.Diff())
		}
		got, _ := os.ReadFile(path)
		equal(t, string(got), string(change.After))
	}
}

// planFile works out what edits would make of the file at path, and writes nothing.
func planFile(path string, edits []Edit) (*Change, error) {
	before, err := fsutil.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	after, err := Splice(path, before, edits)
	if err != nil {
		return nil, err
	}
	return &Change{Path: path, Before: before, After: after}, nil
}
