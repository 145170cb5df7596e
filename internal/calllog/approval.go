package calllog

import (
	"math"

	"github.com/maitre-mcp/maitre/internal/store"
)

const maxPreview = 200

// ForApproval describes a call that is about to run, with all of the arguments that its
// server will get. It keeps out what the log does.
func (e *Entry) ForApproval() store.Approval {
	secrets := redactorOf(e.Config.Secrets())
	r := secrets.withHidden(append(e.HiddenValues(), e.ScriptHidden...))
	a := store.Approval{
		Client: secrets.brief(e.ClientInfo.Get("name").Text(), maxName), Profile: e.Profile, Server: e.Tool.Server, Tool: e.Tool.Name, Door: e.Door,
	}
	if e.User != nil {
		a.User, a.UserName = e.User.ID, secrets.brief(e.User.Name, maxName)
	}
	a.Arguments, _ = r.body(e.Tool.Mask(e.Filled).Compact(), false, math.MaxInt)
	if log := e.Config.Log; log.Enabled && log.Bodies {
		a.Preview = redactor(nil).brief(a.Arguments, maxPreview)
	}
	return a
}
