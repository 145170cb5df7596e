// Package team_test runs replicas of the maitre binary on a real PostgreSQL, behind a
// real nginx, with the files of examples/team.
package team_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const (
	legacy = rpc.Nov2025
	modern = rpc.Modern

	tasksExtension = "io.modelcontextprotocol/tasks"
)

func TestMain(m *testing.M) {
	fixture.Main()
	os.Exit(m.Run())
}

// A team is maitres with one config and one database.
type team struct {
	*testing.T
	db     *testenv.Postgres
	config string
	env    []string

	front, sandbox string // where balance listens
}

func freeAddress(t testing.TB) string { return fmt.Sprint("127.0.0.1:", testenv.FreePort(t)) }

// newTeam serves the fixtures under their names. Each request to one says which replica sent it.
func newTeam(t *testing.T, servers map[string]*fixture.Server) *team {
	text := "store: ${DATABASE_URL}\nlist_wait: 25s\nservers:\n"
	for name, s := range servers {
		text += fmt.Sprintf("  %s: {url: %q, headers: {X-Replica: \"${NAME:-none}\"}}\n", name, s.URL(t))
	}
	db := testenv.StartPostgres(t)
	return &team{T: t, db: db, config: testenv.WriteFile(t, "maitre.yaml", text), env: []string{"DATABASE_URL=" + db.URL}, front: freeAddress(t), sandbox: freeAddress(t)}
}

func (t *team) must(err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// command has a home and a data folder of its own, as on another machine.
func (t *team) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Maitre(t), append(args, "--config", t.config)...)
	cmd.Env = append(testenv.Env(t), t.env...)
	return cmd
}

func (t *team) run(args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := t.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("maitre %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

type replica struct {
	*testenv.Server
	name, id string
	sandbox  string // its address
	stdout   testenv.Buffer
}

func (r *replica) origin() string { return strings.TrimSuffix(r.URL, "/mcp") }

func (t *team) launch(name string, args ...string) *replica {
	r := &replica{name: name, sandbox: freeAddress(t)}
	if slices.Contains(args, "--console") {
		args = append(slices.Clip(args), "--sandbox-http", r.sandbox, "--sandbox-url", "http://"+t.sandbox)
	}
	cmd := t.command(append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...)
	cmd.Env, cmd.Stdout = append(cmd.Env, "NAME="+name), &r.stdout
	r.Server = testenv.Start(t, cmd)
	t.Cleanup(func() {
		if strings.Contains(r.Stderr(), testenv.PostgresPassword) {
			t.Errorf("the password is in the log of %s", name)
		}
	})
	return r
}

// pair starts two replicas at once, so that both find the database empty.
func (t *team) pair(args ...string) (a, b *replica) {
	a, b = t.launch("a", args...), t.launch("b", args...)
	t.awaitReady(a)
	t.awaitReady(b)
	return a, b
}

func (t *team) awaitReady(r *replica) {
	r.Await(t, "get ready", func() bool {
		status, body := get(http.DefaultClient, r.origin()+"/readyz")
		r.id = body.Get("replica").Text()
		return status == http.StatusOK
	})
}

// kill returns once the process has gone.
func (t *team) kill(r *replica) {
	process, err := os.FindProcess(r.PID)
	t.must(err)
	t.must(process.Kill())
	_ = r.Stop(t)
}

func get(client *http.Client, url string) (status int, body rpc.JSON) {
	response, err := client.Get(url)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, rpc.JSON(text)
}

func example(name string) string { return filepath.Join(testenv.Root(), "examples", "team", name) }

func (t *team) readExample(name string) string {
	text, err := os.ReadFile(example(name))
	t.must(err)
	return string(text)
}

// balance starts nginx with the shipped config, in which only the addresses differ, and returns its origin.
func (t *team) balance(a, b *replica) string {
	dir, address := testenv.OpenTempDir(t), t.front
	main := "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\nhttp { access_log off;\n"
	if os.Geteuid() == 0 {
		main = "user root root; " + main // its default group is not on every system
	}
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		main += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	main += strings.NewReplacer("listen 8080", "listen "+address,
		"listen 8082", "listen "+t.sandbox, "maitre-1:8082", a.sandbox, "maitre-2:8082", b.sandbox,
		"maitre-1:8080", strings.TrimPrefix(a.origin(), "http://"), "maitre-2:8080", strings.TrimPrefix(b.origin(), "http://"),
	).Replace(t.readExample("nginx.conf")) + "}\n"
	t.must(os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(main), 0o600))
	nginx := testenv.Launch(t, exec.Command(testenv.Tool(t, "nginx"), "-e", "stderr", "-p", dir, "-c", filepath.Join(dir, "nginx.conf")))
	nginx.Await(t, "listen", func() bool {
		status, _ := get(http.DefaultClient, "http://"+address+"/healthz")
		return status == http.StatusOK
	})
	return "http://" + address
}

// dial returns a client that answers questions, and has sent nothing yet.
func (t *team) dial(url, revision string, header http.Header) *rawclient.Client {
	c := rawclient.HTTP(url, clientOptions(revision, header))
	t.Cleanup(c.Vanish)
	return c
}

func clientOptions(revision string, header http.Header) rawclient.Options {
	return rawclient.Options{
		Revision: revision, Header: header, Capabilities: `{"elicitation":{"form":{}},"extensions":{"` + tasksExtension + `":{}}}`,
		Answer: func(string, rpc.JSON) rpc.JSON { return `{"action":"accept","content":{"name":"Ann"}}` },
	}
}

func (t *team) connect(url, revision string) *rawclient.Client {
	t.Helper()
	c := t.dial(url, revision, nil)
	t.succeeds(c.Open())
	return c
}

// sessionVia returns a client for a new session of owner's, whose requests go to front.
func (t *team) sessionVia(front, owner *replica) *rawclient.Client {
	return t.dial(front.URL, legacy, http.Header{"Mcp-Session-Id": {t.connect(owner.URL, legacy).SessionID()}})
}

func (t *team) succeeds(reply rpc.Message) rpc.Message {
	if t.Helper(); reply.Error != "" || reply.Result.Get("isError") == "true" {
		t.Fatalf("got %s", reply.Raw)
	}
	return reply
}

// logged returns the calls in the database.
func (t *team) logged() (calls []rpc.JSON) {
	for line := range strings.Lines(t.run("log", "--json", "--limit", "0")) {
		calls = append(calls, rpc.JSON(line))
	}
	return calls
}

func receive[T any](t *team, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-time.After(rawclient.Patience):
		t.Helper()
		t.Fatal("nothing came")
	}
	return value
}

func decodeLines[T any](t *team, text string) (values []T) {
	for line := range strings.Lines(text[:strings.LastIndex(text, "\n")+1]) {
		var value T
		t.must(json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}
