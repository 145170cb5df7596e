package gateway_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestLongNoiseShowsNoPartOfASecret(t *testing.T) {
	const secret = "tangerine-0123456789-abcdefghij"
	r := newRig(t)
	r.env = append(r.env, "API_TOKEN="+secret)
	r.add("s", legacyStdio, `env: {API_TOKEN: "${API_TOKEN}"}`).Tool("crash", func(q *fixture.Request) {
		q.Send(rpc.JSON(strings.Repeat("x", 1980) + secret))
		q.Session.Exit(1)
	})
	reply := r.connect(legacyStdio).CallTool("s-crash", "{}")
	toolError(t, reply, "xxxx")
	equal(t, "the error has part of the secret", reply.Raw.Contains("tangerine"), false)
}
