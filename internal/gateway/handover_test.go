package gateway_test

import (
	"os"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestCallAwaitingConfirmationSurvivesAReload(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio, "env: {EDITION: first}", "tools: {echo: {confirm: true}}")
		options, agreed := person(legacy, "ann"), make(chan struct{})
		options.Answer = func(string, rpc.JSON) rpc.JSON { <-agreed; return `{"action":"accept","content":{}}` }
		c := r.connectAs(legacyStdio, options)
		call := startCall(c, "s-echo")
		awaitMessage(t, &c.Transcript, elicitation)

		text, err := os.ReadFile(r.config)
		check(t, err)
		check(t, os.WriteFile(r.config, []byte(strings.Replace(string(text), "EDITION: first", "EDITION: second", 1)), 0o600))
		eventually(t, "the new process starts", func() bool { return len(s.Sessions()) == 2 })
		close(agreed)
		succeeds(t, call.Wait())
		eventually(t, "the old process has ended", func() bool { return len(s.Live()) == 1 })
	})
}
