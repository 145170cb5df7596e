package gateway_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const (
	overStdio = "stdio"
	overHTTP  = "http"
	overSSE   = "sse"

	legacy = rpc.Nov2025
	modern = rpc.Modern
)

// A peer is a revision on a transport.
type peer struct{ revision, transport string }

func (p peer) String() string { return p.revision + "_" + p.transport }

var (
	legacyStdio = peer{legacy, overStdio}
	legacyHTTP  = peer{legacy, overHTTP}
	legacySSE   = peer{legacy, overSSE}
	modernStdio = peer{modern, overStdio}
	modernHTTP  = peer{modern, overHTTP}
)

// A rig gathers a config, then runs maitre on it. HTTP clients share one
// process; each stdio client has its own, with the same data folder.
type rig struct {
	t        *testing.T
	env      []string
	servers  []string
	settings []string
	config   string          // written when maitre first starts
	process  *testenv.Server // the last one started
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	// Slow machines must not make a first list come without its servers.
	return &rig{t: t, env: testenv.Env(t), settings: []string{"list_wait: 25s"}}
}

// each runs a test once for each peer.
func each(t *testing.T, peers []peer, test func(t *testing.T, r *rig, p peer)) {
	t.Parallel()
	for _, p := range peers {
		t.Run(p.String(), func(t *testing.T) { test(t, newRig(t), p) })
	}
}

// eachPairing runs a test for the four pairings of eras, on stdio and on HTTP.
func eachPairing(t *testing.T, test func(t *testing.T, r *rig, front, back peer)) {
	t.Parallel()
	for _, transport := range []string{overStdio, overHTTP} {
		for _, client := range []string{legacy, modern} {
			for _, server := range []string{legacy, modern} {
				front, back := peer{client, transport}, peer{server, transport}
				t.Run(front.String()+"_to_"+back.String(), func(t *testing.T) { test(t, newRig(t), front, back) })
			}
		}
	}
}

// set adds a top-level line to the config.
func (r *rig) set(line string) { r.settings = append(r.settings, line) }

func (r *rig) listWait(limit string) { r.settings[0] = "list_wait: " + limit }

func (r *rig) getenv(name string) (value string) {
	for _, entry := range r.env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// server adds a server's entry, as "key: value" in YAML's flow style.
func (r *rig) server(name string, keys ...string) {
	r.servers = append(r.servers, fmt.Sprintf("  %s: {%s}\n", name, strings.Join(keys, ", ")))
}

// add puts a new fixture behind maitre.
func (r *rig) add(name string, p peer, keys ...string) *fixture.Server {
	return r.attach(name, fixture.New(p.revision), p.transport, keys...)
}

// attach is add for a fixture whose fields the test has set.
func (r *rig) attach(name string, s *fixture.Server, transport string, keys ...string) *fixture.Server {
	r.audit("server "+name, s.Revision, &s.Transcript)
	var reach string
	switch transport {
	case overStdio:
		reach = commandKeys(s.Command(r.t)...)
	case overHTTP:
		reach = fmt.Sprintf("url: %q", s.URL(r.t))
	default:
		reach = fmt.Sprintf("url: %q", s.SSEURL(r.t))
	}
	r.server(name, append([]string{reach}, keys...)...)
	return s
}

func commandKeys(line ...string) string {
	args, _ := json.Marshal(line[1:])
	return fmt.Sprintf("command: %q, args: %s", line[0], args)
}

func (r *rig) command(args ...string) *exec.Cmd {
	text := strings.Join(r.settings, "\n") + "\nservers:\n" + strings.Join(r.servers, "")
	if r.config == "" {
		r.config = testenv.WriteFile(r.t, "maitre.yaml", text)
	}
	cmd := exec.Command(testenv.Maitre(r.t), append(args, "--config", r.config)...)
	cmd.Env = r.env
	return cmd
}

// url starts maitre on HTTP if need be, and returns the address of a path.
func (r *rig) url(path string) string {
	if r.process == nil {
		r.process = testenv.Start(r.t, r.command("serve", "--http", "127.0.0.1:0"))
	}
	return strings.TrimSuffix(r.process.URL, "/mcp") + path
}

// connect returns an open client that can answer every kind of question.
func (r *rig) connect(p peer) *rawclient.Client { return r.connectAs(p, person(p.revision, "ann")) }

func (r *rig) connectAs(p peer, options rawclient.Options) *rawclient.Client {
	r.t.Helper()
	c := r.dial(p, options)
	succeeds(r.t, c.Open())
	return c
}

// dial returns a client that has sent nothing yet.
func (r *rig) dial(p peer, options rawclient.Options) (c *rawclient.Client) {
	r.t.Helper()
	options.Revision = p.revision
	switch p.transport {
	case overStdio:
		c = r.dialStdio(options)
	case overHTTP:
		c = rawclient.HTTP(r.url("/mcp"), options)
	default:
		var err error
		c, err = rawclient.SSE(r.url("/sse"), options)
		check(r.t, err)
	}
	r.t.Cleanup(c.Close)
	r.audit("client "+p.String(), p.revision, &c.Transcript)
	return c
}

func (r *rig) dialStdio(options rawclient.Options) *rawclient.Client {
	cmd := r.command("serve")
	stdin, err := cmd.StdinPipe()
	check(r.t, err)
	// A pipe of our own, since Wait would close StdoutPipe under the last replies.
	stdout, theirs := pipe(r.t)
	defer theirs.Close()
	cmd.Stdout = theirs
	r.process = testenv.Launch(r.t, cmd)
	return rawclient.Stdio(stdin, stdout, options)
}

// person describes a client that declares all that its revision allows, and signs its answers.
func person(revision, name string) rawclient.Options {
	capabilities := rpc.JSON(`{"sampling":{},"roots":{"listChanged":true}}`)
	switch revision {
	case rpc.Jun2025:
		capabilities = capabilities.With("elicitation", `{}`)
	case rpc.Nov2025:
		capabilities = capabilities.With("elicitation", `{"form":{},"url":{}}`)
	case rpc.Modern:
		capabilities = `{"sampling":{},"roots":{},"elicitation":{"form":{},"url":{}}}`
	}
	return rawclient.Options{
		Capabilities: capabilities,
		Answer:       func(method string, _ rpc.JSON) rpc.JSON { return answer(method, name) },
	}
}

const (
	sampling    = "sampling/createMessage"
	elicitation = "elicitation/create"
	roots       = "roots/list"

	samplingParams rpc.JSON = `{"messages":[{"role":"user","content":{"type":"text","text":"Capital of Peru?"}},` +
		`{"role":"user","content":{"type":"image","data":"aGk=","mimeType":"image/png"}}],"maxTokens":9,` +
		`"modelPreferences":{"hints":[{"name":"small"}],"speedPriority":0.50}}`
	elicitationParams rpc.JSON = `{"message":"Who are you?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`
)

func answer(method, name string) rpc.JSON {
	switch method {
	case sampling:
		return rpc.F(`{"role":"assistant","content":{"type":"text","text":"Lima, says %s"},"model":"small"}`, name)
	case elicitation:
		return rpc.F(`{"action":"accept","content":{"name":%q}}`, name)
	}
	return rpc.F(`{"roots":[{"uri":"file:///home/%s","name":"home"}]}`, name)
}
