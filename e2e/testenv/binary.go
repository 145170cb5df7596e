package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var buildOnce = sync.OnceValues(build)

// Maitre returns the path of the binary under test: $MAITRE_TEST_BINARY, which
// the Makefile builds, or else one that is built on first use.
func Maitre(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("MAITRE_TEST_BINARY"); path != "" {
		return path
	}
	path, err := buildOnce()
	if err != nil {
		t.Fatalf("build maitre: %v", err)
	}
	return path
}

// build renames the binary into a fixed place, so that the tests of several
// packages can build at once and leave only one copy behind.
func build() (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	path := filepath.Join(Root(), "bin", "test", Exe("maitre"))
	fresh := fmt.Sprintf("%s.%d", path, os.Getpid())
	cmd := exec.Command("go", "build", "-o", fresh, "./cmd/maitre")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	if os.Rename(fresh, path) != nil {
		return fresh, nil // Windows does not replace a program that is running.
	}
	return path, nil
}

// dependOnSources reads the product's folders. `go test` notes what a test
// reads, and would otherwise repeat a cached result after the product changed.
func dependOnSources() error {
	for _, dir := range []string{"cmd", "internal"} {
		err := filepath.WalkDir(filepath.Join(Root(), dir), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}

// Exe returns the file name of a program on this system.
func Exe(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
