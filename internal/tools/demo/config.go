// Package demo holds what "maitre demo" serves: a small task board with a widget,
// and a commented config that curates it.
//
// The server is an ordinary one, started as a child process and spoken to over
// stdio, so the demo takes the same path as any user's server.
package demo

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

//go:embed maitre.yaml
var exampleConfig []byte

// WriteConfig puts the example config under dataDir and returns its path. A
// file that is already there may hold the user's edits, and is left alone.
func WriteConfig(dataDir string) (string, error) {
	path := filepath.Join(dataDir, "demo", "maitre.yaml")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = fsutil.WriteFile(path, exampleConfig, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("write the demo's config: %w", err)
	}
	return path, nil
}
