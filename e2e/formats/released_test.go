package formats

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/store"
)

var released = flag.String("released", "", "write "+releasedFolder+" with this binary of that commit")

const (
	releasedFolder = "testdata/2712d84.zip"
	// writtenIn stands for the folder that it was written in.
	writtenIn = "/srv/maitre"

	releasedConfig = `servers:
  tasks: {command: "${MAITRE_EXECUTABLE}", args: [demo-server]}
  fixed: {catalog: catalog.json}
mode: search
pins: block
log: {max_age: 876000h}
models:
  m: {url: "${MODEL_URL:-http://127.0.0.1:1/v1}", model: m, retries: 0}
`
	releasedClient  = `{"mcpServers": {"notes": {"command": "notes", "cwd": "/", "env": {"API_TOKEN": "made-up-token"}, "disabled": true}}}`
	releasedCatalog = `[{"name": "find", "description": "Finds a note.", "inputSchema": {"type": "object"}}]`
)

// An installation is a data folder, and a config that is mounted as Kubernetes mounts a ConfigMap.
type installation struct {
	*testing.T
	dir, binary string
	env         []string
}

func newInstallation(t *testing.T, binary string) *installation {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	return &installation{t, must(filepath.EvalSymlinks(t.TempDir())), binary, testenv.Env(t)}
}

func (in *installation) path(name string) string { return filepath.Join(in.dir, name) }
func (in *installation) read(name string) string { return string(must(os.ReadFile(in.path(name)))) }
func (in *installation) write(name, text string) {
	must(0, os.WriteFile(in.path(name), []byte(text), 0o600))
}

// mount makes maitre.yaml lead to a new revision of the config, and removes the last.
func (in *installation) mount(revision, text string) {
	last, _ := os.Readlink(in.path("..data")) // there may be none
	must(0, os.Mkdir(in.path(revision), 0o700))
	in.write(revision+"/maitre.yaml", text)
	must(0, os.Symlink(revision, in.path("..next")))
	must(0, os.Rename(in.path("..next"), in.path("..data")))
	if last != "" {
		must(0, os.RemoveAll(in.path(last)))
	} else {
		must(0, os.Symlink("..data/maitre.yaml", in.path("maitre.yaml")))
	}
}

func (in *installation) command(args ...string) *exec.Cmd {
	cmd := exec.Command(in.binary, append(args, "--config", in.path("maitre.yaml"), "--data-dir", in.path("data"))...)
	cmd.Dir, cmd.Env = in.dir, in.env
	return cmd
}

// run returns what a command prints, whatever its status.
func (in *installation) run(command string) string {
	out, _ := in.command(strings.Fields(command)...).CombinedOutput()
	return string(out)
}

func (in *installation) holds(text string, parts ...string) {
	in.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			in.Fatalf("want %s in\n%s", part, text)
		}
	}
}

// console returns a function that gets a route of its API, or posts a body to it.
func (in *installation) console() (api func(route, body string) rpc.JSON, process *testenv.Server) {
	cmd, stdout := in.command("console", "--http", "127.0.0.1:0"), new(testenv.Buffer)
	cmd.Stdout = stdout
	process = testenv.Launch(in, cmd)
	process.Await(in, "print its URL", func() bool { return strings.Contains(stdout.String(), "\n") })
	origin, token, _ := strings.Cut(strings.Fields(stdout.String())[1], "/?token=")
	visitor := testenv.NewVisitor(origin)
	visitor.Header.Set("Authorization", "Bearer "+token)
	return func(route, body string) rpc.JSON {
		in.Helper()
		status, answer := visitor.API(in, route, body)
		if status != http.StatusOK {
			in.Fatalf("%s: %d %s", route, status, answer)
		}
		return rpc.JSON(answer)
	}, process
}

func saveReleased(t *testing.T) {
	in := newInstallation(t, *released)
	turns := 0
	model := fakemodel.Start(t, func(fakemodel.Request) fakemodel.Answer {
		if turns++; turns == 1 {
			return fakemodel.Calls("search_tools", `{"query": "list tasks zebra"}`)
		} else if turns == 2 {
			return fakemodel.Calls("call_read_tool", `{"name": "tasks-list_tasks", "arguments": {}}`)
		}
		return fakemodel.Answer{Text: "Here they are."}
	})
	in.env = append(in.env, "MODEL_URL="+model.URL)
	in.mount("..2026_01_01", releasedConfig)
	in.write("client.json", releasedClient)
	in.write("catalog.json", releasedCatalog)
	in.holds(in.run("init --from client.json"), "imported as notes")
	in.holds(in.run("connect cursor --file client.json"), "Connected")
	in.write("key", string(must(in.command("keys", "create", "ci").Output())))
	api, process := in.console()
	chat := "chats/" + api("chats", "{}").Get("id").Text()
	api(chat+"/messages", `{"text": "What is due?"}`)
	process.Await(t, "answer", func() bool { return api(chat, "").Contains("Here they are.") })
	api("edits", fmt.Sprintf(`{"title": "Wait less", "hash": %s, "edits": [{"path": ["list_wait"], "value": "6s"}]}`,
		api("edits/plan", `{"edits": [{"path": ["list_wait"], "value": "6s"}]}`).Get("hash")))
	must(0, process.Stop(t))

	in.write("config.yaml", in.read("maitre.yaml"))
	for _, name := range []string{"maitre.yaml", "..data", "..2026_01_01"} {
		must(0, os.RemoveAll(in.path(name)))
	}
	in.move(in.dir, writtenIn)
	digest := func() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(in.read("client.json")))) }
	connected := digest()
	in.write("client.json", strings.NewReplacer(in.dir, writtenIn, *released, "/usr/bin/maitre").Replace(in.read("client.json")))
	in.write("maitre.private/setup.json", strings.Replace(in.read("maitre.private/setup.json"), connected, digest(), 1))
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	must(0, w.AddFS(os.DirFS(in.dir)))
	must(0, w.Close())
	must(0, os.WriteFile(releasedFolder, packed.Bytes(), 0o644))
}

// move rewrites the paths that rows and setup.json are filed under, and leaves the schema as it is.
func (in *installation) move(from, to string) {
	db := openSQL(in.T, "sqlite", in.path("data/"+store.FileName))
	for _, table := range []string{"pin_owners", "edits", "chats"} {
		must(db.Exec(`UPDATE `+table+` SET config = replace(config, $1, $2)`, from, to))
	}
	must(db.Exec(`VACUUM`))
	must(0, db.Close())
	in.write("maitre.private/setup.json", strings.ReplaceAll(in.read("maitre.private/setup.json"), from, to))
}

func TestTheReleasedFolderOpensWhole(t *testing.T) {
	if *released != "" {
		saveReleased(t)
	}
	in := newInstallation(t, testenv.Maitre(t))
	packed := must(zip.OpenReader(releasedFolder))
	defer packed.Close()
	must(0, os.CopyFS(in.dir, packed))
	in.move(writtenIn, in.dir)
	in.mount("..2026_02_02", in.read("config.yaml")) // the revision that its rows name has gone

	in.write("catalog.json", strings.Replace(releasedCatalog, "Finds", "Deletes", 1))
	in.holds(in.run("approve"), "fixed/find", "Finds", "Deletes")
	in.holds(in.run("log --json"), `"tool":"tasks-list_tasks"`, "zebra")
	in.holds(in.run("stats --by tool"), "tasks-list_tasks")
	in.holds(in.run("keys list"), "ci", in.read("key")[:13])

	api, process := in.console()
	in.holds(string(api("chats/"+api("chats", "").Get("chats").Items()[0].Get("id").Text(), "")), "What is due?", "Here they are.")
	in.holds(string(api("calls", "")), "tasks-list_tasks")
	in.holds(string(api("search?query=zebra", "")), "tasks-list_tasks")
	revert := `{"revert": ` + string(api("edits", "").Get("edits").Items()[0].Get("id"))
	api("edits", revert+`, "hash": `+string(api("edits/plan", revert+"}").Get("hash"))+"}")
	if strings.Contains(in.read("maitre.yaml"), "list_wait") {
		t.Error("the edit was not undone")
	}

	// What this release adds outlasts a swap too, made while it runs.
	in.mount("..2026_03_03", in.read("maitre.yaml"))
	if edits := api("edits", "").Get("edits").Items(); len(edits) != 2 {
		t.Errorf("the history after a swap is %s", edits)
	}
	must(0, process.Stop(t))

	in.holds(in.run("connect cursor --file client.json --undo"), "exactly as it was")
	in.holds(in.read("client.json"), releasedClient)
	in.holds(in.run("init --from client.json"), "already imported as notes", "Nothing new")

	in.mount("..2026_04_04", in.read("maitre.yaml")+"\nauth: {keys: true}\n")
	visitor := testenv.NewVisitor(strings.TrimSuffix(testenv.Start(t, in.command("serve", "--http", "127.0.0.1:0")).URL, "/mcp"))
	for key, admitted := range map[string]bool{strings.TrimSpace(in.read("key")): true, "maitre_other": false} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, visitor.Origin+"/mcp", nil))
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := visitor.Do(request)
		if body := testenv.ReadBody(t, response, err); (response.StatusCode != http.StatusUnauthorized) != admitted {
			t.Errorf("%.10s: %s %s", key, response.Status, body)
		}
	}
}
