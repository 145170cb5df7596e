package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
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
	for _, p := range mcptest.Pairings() {
		t.Run(p.String(), func(t *testing.T) { test(t, newRig(t), p.Front, p.Back) })
	}
}

// set adds a top-level line to the config.
func (r *rig) set(line string) { r.settings = append(r.settings, line) }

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
	r.servers = append(r.servers, mcptest.ServerEntry(name, keys...))
}

// add puts a new fixture behind maitre.
func (r *rig) add(name string, p peer, keys ...string) *fixture.Server {
	return r.attach(name, fixture.New(p.Revision), p.Transport, keys...)
}

// attach is add for a fixture whose fields the test has set.
func (r *rig) attach(name string, s *fixture.Server, transport string, keys ...string) *fixture.Server {
	mcptest.Audit(r.t, "server "+name, s.Revision, &s.Transcript)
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

func (r *rig) command(args ...string) *exec.Cmd {
	if r.config == "" {
		r.config = mcptest.WriteConfig(r.t, r.settings, r.servers)
	}
	cmd := exec.Command(testenv.Maitre(r.t), append(args, "--config", r.config)...)
	cmd.Env = r.env
	return cmd
}

// run returns what a command prints.
func (r *rig) run(args ...string) string {
	r.t.Helper()
	cmd, stderr := r.command(args...), new(strings.Builder)
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%v: %v: %s", args, err, stderr)
	}
	return strings.TrimSpace(string(out))
}

// edit saves the running config with one text replaced.
func (r *rig) edit(old, replacement string) {
	r.t.Helper()
	mcptest.EditConfig(r.t, r.config, old, replacement)
}

func (r *rig) awaitLog(text string, times int) {
	r.t.Helper()
	eventually(r.t, "the log says "+text, func() bool { return strings.Count(r.process.Stderr(), text) >= times })
}

// followLog runs one `maitre log --follow` with these flags. rows returns what it has printed so far.
func (r *rig) followLog(flags ...string) (rows func() []rpc.JSON, stop func()) {
	cmd, stdout := r.command(append([]string{"log", "--follow", "--json", "--limit", "0"}, flags...)...), new(testenv.Buffer)
	cmd.Stdout = stdout
	process := testenv.Launch(r.t, cmd)
	return func() (rows []rpc.JSON) {
		rpc.ReadLines(strings.NewReader(stdout.String()), func(line string) { rows = append(rows, rpc.JSON(line)) })
		return rows
	}, func() { _ = process.Stop(r.t) }
}

// awaitCalls waits until maitre log, with these flags, has that many calls.
func (r *rig) awaitCalls(count int, flags ...string) []rpc.JSON {
	r.t.Helper()
	rows, stop := r.followLog(flags...)
	eventually(r.t, fmt.Sprintf("log %v has %d calls", flags, count), func() bool { return len(rows()) >= count })
	stop()
	calls := rows()
	equal(r.t, fmt.Sprintf("calls in log %v", flags), len(calls), count)
	return calls
}

// logged waits for a call with the texts in its row, and returns the whole log and that row.
func (r *rig) logged(texts ...string) (log string, row rpc.JSON) {
	r.t.Helper()
	rows, stop := r.followLog()
	defer stop()
	return mcptest.AwaitRow(r.t, texts, rows)
}

// url starts maitre on HTTP if need be, and returns the address of a path.
func (r *rig) url(path string) string {
	if r.process == nil {
		r.process = testenv.Start(r.t, r.command("serve", "--http", "127.0.0.1:0"))
	}
	return strings.TrimSuffix(r.process.URL, "/mcp") + path
}

// connect returns an open client that can answer every kind of question.
func (r *rig) connect(p peer) *rawclient.Client { return r.connectAs(p, person(p.Revision, "ann")) }

func (r *rig) connectAs(p peer, options rawclient.Options) *rawclient.Client {
	r.t.Helper()
	c := r.dial(p, options)
	succeeds(r.t, c.Open())
	return c
}

// dial returns a client that has sent nothing yet.
func (r *rig) dial(p peer, options rawclient.Options) (c *rawclient.Client) {
	r.t.Helper()
	options.Revision = p.Revision
	switch p.Transport {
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
	mcptest.Audit(r.t, "client "+p.String(), p.Revision, &c.Transcript)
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

func pipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return reader, writer
}

// plainHTTP keeps no connection open, so that it leaves maitre's descriptors as they were.
var plainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: rawclient.Patience}

func fetch(t *testing.T, method, url string, header http.Header, body rpc.JSON) (status int, text rpc.JSON) {
	t.Helper()
	return mcptest.Fetch(t, plainHTTP, method, url, header, body)
}
