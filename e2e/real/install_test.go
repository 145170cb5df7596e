package real

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/testenv"
)

// This tests the last commit, so it also finds a file that was never added.
func TestInstallFromAFreshClone(t *testing.T) {
	t.Parallel()
	maitre := installFromClone(t)

	t.Run("commands", func(t *testing.T) {
		config := writeConfig(t, "shared", []entry{{"go", object{"command": testenv.Fixture(t)}}})
		for want, args := range map[string][]string{
			"maitre":                         {"version"},
			"go-test_simple_text":            {"tools", "--config", config},
			"This is a simple text response": {"call", "--config", config, "go-test_simple_text"},
		} {
			cmd := exec.Command(maitre, args...)
			cmd.Env, cmd.Dir = append(testenv.Env(t), "PATH="+t.TempDir()), t.TempDir()
			if out := output(t, cmd); !strings.Contains(out, want) {
				t.Errorf("maitre %s printed no %q:\n%s", args[0], want, out)
			}
		}
	})
	b := newBaseline(t, goLegacy, true)
	for _, f := range []front{overStdio, httpShared} {
		t.Run(f.name, func(t *testing.T) { b.compare(t, maitre, f, newWorkspace(t), nil) })
	}
}

// installFromClone builds with only Go on PATH, and then deletes the clone.
func installFromClone(t *testing.T) string {
	if _, err := os.Stat(filepath.Join(testenv.Root(), ".git")); err != nil {
		testenv.Unavailable(t, "there is no repository to clone: %v", err)
	}
	clone, bin := t.TempDir(), t.TempDir()
	output(t, exec.Command("git", "clone", "--quiet", testenv.Root(), clone))
	goBin := filepath.Join(strings.TrimSpace(output(t, exec.Command("go", "env", "GOROOT"))), "bin")

	install := exec.Command(filepath.Join(goBin, "go"), "install", "./cmd/maitre")
	install.Env, install.Dir = append(os.Environ(), "PATH="+goBin, "CGO_ENABLED=0", "GOBIN="+bin), clone
	output(t, install)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(bin, testenv.Exe("maitre"))
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
