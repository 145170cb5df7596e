package gateway_test

import (
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
)

// commandDoors are the doors that only the binary has. internal/gateway tries the others.
var commandDoors = map[string]func(*rig) mcptest.Caller{
	"chat": func(r *rig) mcptest.Caller {
		var next atomic.Value
		r.withModel(func(request fakemodel.Request) fakemodel.Answer {
			return callsThenEchoes(next.Load().(fakemodel.Call))(request)
		})
		return func(tool string, arguments rpc.JSON) string {
			next.Store(toolCall(tool, string(arguments)))
			return r.chat("Go", "--yes").answer()
		}
	},
	"command": func(r *rig) mcptest.Caller {
		return func(tool string, arguments rpc.JSON) string {
			out, _ := r.command("call", tool, string(arguments), "--json").CombinedOutput() // it fails where the call does
			return string(out)
		}
	},
}

func TestEveryRuleHoldsThroughEveryCommand(t *testing.T) {
	t.Parallel()
	for name, open := range commandDoors {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.set(mcptest.RuleSettings)
			s := r.attach("s", mcptest.RuledServer(legacy), overStdio, mcptest.RuleKeys)
			call := open(r)
			r.command() // writes the config
			mcptest.CheckRules(t, s, r.config, call)
		})
	}
}

func TestOnlyAServersOwnCredentialsLeaveWhatChatReads(t *testing.T) {
	t.Parallel()
	for tool, want := range map[string]string{"db-tell": redact.Marker, "files-tell": mcptest.DBToken} {
		t.Run(tool, func(t *testing.T) {
			r := newRig(t)
			mcptest.AddTeller(r.add("db", legacyStdio, mcptest.DBSettings))
			mcptest.AddTeller(r.add("files", modernStdio))
			r.withModel(callsThenEchoes(toolCall(tool, `{}`)))
			equal(t, "what the model read", r.chat("Go", "--yes").answer(), mcptest.DBText+want)
		})
	}
}
