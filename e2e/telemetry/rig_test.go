// Package telemetry_test watches the maitre binary through Prometheus and an OTLP receiver.
package telemetry_test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// private is in every argument, result and error, and must be in nothing that is exported.
const private = "private-4f9a1c"

// A rig is a config with one server, "s", and the environment that maitre gets.
type rig struct {
	*testing.T
	server *fixture.Server
	config string
	env    []string
}

func newRig(t *testing.T, serverRevision, moreConfig string, env ...string) *rig {
	server := fixture.New(serverRevision).
		Tool("fails", fixture.Returns(rpc.F(`{"content":[{"type":"text","text":%q}],"isError":true}`, private))).
		Tool("breaks", func(r *fixture.Request) { r.Fail(-32603, private) }).
		Tool("hangs", fixture.Hang).
		Tool("asks", fixture.Asks("elicitation/create", `{"mode":"form","message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`))
	config := fmt.Sprintf("servers:\n  s: {url: %q}\n%s", server.URL(t), moreConfig)
	return &rig{t, server, testenv.WriteFile(t, "maitre.yaml", config), append(testenv.Env(t), env...)}
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Maitre(r), append(args, "--config", r.config)...)
	cmd.Env = r.env
	return cmd
}

func (r *rig) serve() *testenv.Server {
	return testenv.Start(r, r.command("serve", "--http", "127.0.0.1:0"))
}

// callOnce runs `maitre call`, which must succeed, and returns its stderr.
func (r *rig) callOnce() string {
	r.Helper()
	var stderr strings.Builder
	cmd := r.command("call", "s-echo", `{"a":1}`)
	cmd.Stderr = &stderr
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), `"a"`) {
		r.Fatalf("maitre call: %v\n%s%s", err, out, &stderr)
	}
	return stderr.String()
}

func (r *rig) connect(maitre *testenv.Server, revision string, header http.Header) *rawclient.Client {
	r.Helper()
	client := rawclient.HTTP(maitre.URL, rawclient.Options{
		Revision: revision, Header: header, Capabilities: `{"elicitation":{"form":{}}}`,
		Answer: func(string, rpc.JSON) rpc.JSON { return `{"action":"accept","content":{}}` },
	})
	r.Cleanup(client.Close)
	if reply := client.Open(); reply.Error != "" {
		r.Fatal(reply)
	}
	return client
}

func params(tool string, meta rpc.JSON) rpc.JSON {
	params := rawclient.ToolParams(tool, rpc.F(`{"note":%q}`, private))
	if meta != "" {
		params = params.With("_meta", meta)
	}
	return params
}

// serverMeta returns the _meta of the last call that reached the server.
func (r *rig) serverMeta() rpc.JSON {
	r.Helper()
	calls := r.server.Received("tools/call")
	if len(calls) == 0 {
		r.Fatal("no call reached the server")
	}
	return calls[len(calls)-1].Params.Get("_meta")
}

// get returns status 0 if there was no response. An empty host is the URL's.
func get(t *testing.T, url, host string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}
