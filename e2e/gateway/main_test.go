// Package gateway_test drives the maitre binary from outside, with a raw client
// in front and scripted servers behind.
//
// Every message that maitre writes in any test, to either side, is checked
// against the published schema of the revision that the receiver speaks.
package gateway_test

import (
	"flag"
	"os"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
)

func TestMain(m *testing.M) {
	fixture.Main()
	// These tests wait far more than they compute. The command line still overrides this.
	_ = flag.Set("test.parallel", "8")
	os.Exit(m.Run())
}
