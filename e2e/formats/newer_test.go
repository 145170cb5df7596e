package formats

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/store"
)

// Nothing listens at this model's address: each command must stop before it asks.
const settings = `servers:
  tasks: {command: "${MAITRE_EXECUTABLE}", args: [demo-server]}
models:
  m: {url: "http://127.0.0.1:1/v1", model: m, retries: 0}
`

// These cannot do their work without the store.
var storeCommands = []string{
	"log", "stats", "keys list", "keys create ci", "keys revoke ci", "approve", "eval tools --model m --cases cases.jsonl", "tune --model m --cases cases.jsonl",
}

// A project is a folder with a config, and a data folder.
type project struct {
	*testing.T
	dir, data string
}

func newProject(t *testing.T, config string) project {
	p := project{t, filepath.Dir(testenv.WriteFile(t, "maitre.yaml", config)), t.TempDir()}
	cases := ""
	for day := range 12 {
		cases += fmt.Sprintf(`{"query": "What is due in %d days?", "tools": ["tasks-list_tasks"]}`+"\n", day)
	}
	p.write("cases.jsonl", cases)
	p.write("client.json", `{"mcpServers": {"notes": {"command": "notes"}}}`)
	return p
}

func (p project) write(name, text string) {
	must(0, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o700))
	must(0, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

// says runs each command, which must end with that status and print every one of the texts.
func (p project) says(status int, commands []string, texts ...string) {
	p.Helper()
	for _, command := range commands {
		ctx, cancel := context.WithTimeout(p.Context(), 2*time.Minute) // ends a server that should have refused
		cmd := exec.CommandContext(ctx, testenv.Maitre(p), append(strings.Fields(command), "--config", "maitre.yaml", "--data-dir", p.data)...)
		cmd.Dir, cmd.Env = p.dir, testenv.Env(p)
		out, _ := cmd.CombinedOutput()
		cancel()
		lacks := func(text string) bool { return !strings.Contains(string(out), text) }
		if got := cmd.ProcessState.ExitCode(); got != status || slices.ContainsFunc(texts, lacks) {
			p.Errorf("maitre %s: want status %d and %q, got %d:\n%s", command, status, texts, got, out)
		}
	}
}

// staysAsItIs fails the test if a file in dir whose name has that prefix comes, goes or changes.
func staysAsItIs(t *testing.T, dir, prefix string) {
	digests := func() map[string]string {
		files := map[string]string{}
		must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			// SQLite's -shm file is an index of the log, which any reader rebuilds.
			if err == nil && !entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && !strings.HasSuffix(path, "-shm") {
				files[path] = fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path))))
			}
			return err
		}))
		return files
	}
	before := digests()
	t.Cleanup(func() {
		if after := digests(); len(before) == 0 || !maps.Equal(before, after) {
			t.Errorf("the files were\n%v\nand are\n%v", before, after)
		}
	})
}

func TestNewerConfig(t *testing.T) {
	t.Parallel()
	p := newProject(t, "version: 2\nstorage: {kind: later}\n"+settings)
	staysAsItIs(t, p.dir, "")
	p.says(2, append([]string{
		"serve", "serve --http 127.0.0.1:0", "console --http 127.0.0.1:0", "tools", "call tasks-list_tasks", "doctor", "lint", "lint --fix",
		"init --from client.json", "connect cursor --file client.json", "store copy", "login", "chat -p hello", "sdk --lang python",
		"eval search --cases cases.jsonl", "eval bias --cases cases.jsonl",
	}, storeCommands...), "maitre.yaml:1:10", "this file is version 2", "upgrade maitre")
}

func TestNewerRecordOfSetUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, settings)
	p.write("maitre.private/setup.json", `{"imports": {"now": "a map"}, "version": 2}`)
	staysAsItIs(t, p.dir, "")
	p.says(1, []string{"init --from client.json", "connect cursor --file client.json", "connect cursor --file client.json --undo"},
		"a newer release of maitre wrote", "setup.json", "upgrade maitre")
}

func TestNewerSQLite(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{"closed": "", "killed": "", "with no log": "PRAGMA journal_mode = delete"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, source := newProject(t, settings), unpack(t, newestSample())
			db := openSQL(t, "sqlite", filepath.Join(source, store.FileName))
			must(db.Exec(`INSERT INTO migrations VALUES (9999);` + change))
			if name != "killed" { // else the upgrade is only in the log
				must(0, db.Close())
			}
			must(0, os.CopyFS(p.data, os.DirFS(source)))
			staysAsItIs(t, p.data, store.FileName)
			p.refusesStore()
			p.write("maitre.yaml", "store: postgres://127.0.0.1:1/none\n")
			p.says(1, []string{"store copy"}, "a newer release of maitre wrote it")
		})
	}
}

func (p project) refusesStore() {
	p.Helper()
	refusal := []string{"a newer release of maitre wrote it (schema 9999", "upgrade maitre"}
	p.says(1, storeCommands, refusal...)
	// Tools work without their history, as they do when the store is away.
	p.says(0, []string{"tools", "call tasks-list_tasks"}, refusal...)
}

func TestNewerPostgreSQL(t *testing.T) {
	t.Parallel()
	url := testenv.StartPostgres(t).URL
	p := newProject(t, settings+"store: "+url+"\n")
	p.data = unpack(t, newestSample())
	p.says(0, []string{"store copy"}, "the counts agree")
	db := openSQL(t, "pgx", url)
	must(db.Exec(`INSERT INTO migrations VALUES (9999)`))
	// xmin names the transaction that last wrote a row.
	const dump = `SELECT tablename || query_to_xml(format('SELECT xmin::text, * FROM %I', tablename), true, false, '')::text
		FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename`
	before := texts(db, dump)
	p.refusesStore()
	p.says(1, []string{"store copy"}, "a newer release of maitre wrote it")
	if after := texts(db, dump); len(before) == 0 || !slices.Equal(before, after) {
		t.Errorf("the tables were\n%s\nand are\n%s", before, after)
	}
}
