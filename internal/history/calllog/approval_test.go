package calllog

import (
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestAnApproverSeesWhatThePreviewMasks(t *testing.T) {
	const arguments = `{"command":"password='$(rm -r ~)' deploy"}`
	e := anEntry()
	e.Config.Log.Enabled, e.Filled = true, wire.Value(arguments)
	if a := e.ForApproval(); a.Arguments != arguments || a.Preview != `{"command":"password='[redacted]' deploy"}` {
		t.Errorf("got %s, with the preview %s", a.Arguments, a.Preview)
	}
}
