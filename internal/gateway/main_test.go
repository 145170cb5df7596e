// Package gateway_test runs maitre inside the test's process, with raw clients in
// front of it and scripted servers behind, all joined by in-memory pipes.
//
// Every message that maitre writes in any test, to either side, is checked
// against the published schema of the revision that the receiver speaks.
package gateway_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/tools/codemode"
)

// emptyStore is a migrated database. Copying it costs far less than migrating one for each test.
var emptyStore []byte

func TestMain(m *testing.M) {
	codemode.ServeIfSandbox()
	// Tests in real time wait far more than they compute. The command line still overrides this.
	_ = flag.Set("test.parallel", "8")
	var err error
	if emptyStore, err = migratedStore(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func migratedStore() ([]byte, error) {
	dir, err := os.MkdirTemp("", "maitre-test-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, store.FileName))
}
