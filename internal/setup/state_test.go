package setup

import (
	"path/filepath"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestVersion1LedgerLosesNothing(t *testing.T) {
	h := newHome(t, "linux")
	path, sample := filepath.Join(h.Home, "maitre.private", "setup.json"), h.read("testdata/v1-setup.json")
	h.write(path, sample)
	l, err := openState(h.config)
	h.must(err)
	h.must(l.save())
	if saved := h.read(path); string(wire.Value(saved).Compact()) != string(wire.Value(sample).Compact()) {
		t.Errorf("it was saved again as\n%s", saved)
	}
}
