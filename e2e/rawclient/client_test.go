package rawclient_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestMain(m *testing.M) {
	fixture.Main()
	os.Exit(m.Run())
}

// The two test peers must agree with nothing between them, or no test of the gateway means anything.
func TestClientMeetsFixture(t *testing.T) {
	for _, revision := range rpc.Revisions {
		for _, transport := range []string{"stdio", "http", "sse"} {
			if revision == rpc.Modern && transport == "sse" {
				continue
			}
			t.Run(revision+"/"+transport, func(t *testing.T) {
				const odd, roots = `{"b":"\\\"}","a":[1e400,{}]}`, `{"roots":[]}`
				server := fixture.New(revision).Tool("roots", fixture.Asks("roots/list", ""))
				client := connect(t, server, transport, rawclient.Options{
					Revision: revision, Capabilities: `{"roots":{}}`,
					Answer: func(string, rpc.JSON) rpc.JSON { return roots },
				})
				defer client.Close()
				if reply := client.Open(); reply.Error != "" {
					t.Fatal(reply)
				}
				if reply := client.CallTool("echo", odd); reply.Text() != odd {
					t.Errorf("echo gave %s", reply)
				}
				if reply := client.CallTool("roots", ""); reply.Text() != roots {
					t.Errorf("roots gave %s", reply)
				}
			})
		}
	}
}

func connect(t *testing.T, server *fixture.Server, transport string, options rawclient.Options) *rawclient.Client {
	t.Helper()
	switch transport {
	case "http":
		return rawclient.HTTP(server.URL(t), options)
	case "sse":
		client, err := rawclient.SSE(server.SSEURL(t), options)
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	line := server.Command(t)
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return rawclient.Stdio(stdin, stdout, options)
}
