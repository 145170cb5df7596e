package calllog

import (
	"math"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/store"
)

const maxPreview = 200

// ForApproval describes a call that is about to run, with all of the arguments that its
// server will get. Those are kept only while the call waits, and lose only the config's secrets and
// hidden values: masked by name, password="$(rm -r ~)" would hide a command from the approver.
// The preview outlasts them, and keeps out all that the log does.
func (e *Entry) ForApproval() store.Approval {
	secrets := redact.New(e.Config.Secrets()...)
	r := secrets.WithHidden(append(e.HiddenValues(), e.ScriptHidden...))
	a := store.Approval{
		Client: secrets.Brief(e.ClientInfo.Get("name").Text(), maxName), Profile: e.Profile, Server: e.Tool.Server, Tool: e.Tool.Name, Door: e.Door,
	}
	if e.User != nil {
		a.User, a.UserName = e.User.ID, secrets.Brief(e.User.Name, maxName)
	}
	a.Arguments, _ = r.Body(e.Tool.Mask(e.Filled).Compact(), false, math.MaxInt)
	if log := e.Config.Log; log.Enabled && log.Bodies {
		a.Preview = redact.New().Masking().Brief(a.Arguments, maxPreview)
	}
	return a
}
