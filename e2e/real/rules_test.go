package real

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// callOnce starts maitre for one call, and returns the result's JSON.
func callOnce(t *testing.T, server entry, tool string, arguments object) wire.Value {
	cmd := exec.Command(testenv.Maitre(t), "call", tool, encode(arguments), "--json", "--config", writeConfig(t, "shared", []entry{server}))
	cmd.Env = testenv.Env(t)
	out, _ := cmd.Output() // it fails where the call does
	result, err := wire.Validate(out)
	if err != nil {
		t.Fatalf("%s printed %q", tool, out)
	}
	return result.Compact()
}

// confinedFilesystem is the real server on a folder with docs/a and private/a.
func confinedFilesystem(t *testing.T) (workspace, entry) {
	w := newWorkspace(t)
	for _, folder := range []string{"docs", "private"} {
		if err := os.Mkdir(w.path(folder), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(w.path(folder+"/a"), []byte("text in "+folder), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return w, filesystem(t, w).entry()
}

func TestRootsHoldFromTheFirstCall(t *testing.T) {
	t.Parallel()
	w, server := confinedFilesystem(t)
	server.settings["roots"] = []string{w.path("docs")}
	for range 4 {
		if got := callOnce(t, server, "fs-read_text_file", object{"path": w.path("private/a")}); !strings.Contains(string(got), "Access denied") {
			t.Fatalf("outside the roots: %s", got)
		}
	}
	if got := callOnce(t, server, "fs-read_text_file", object{"path": w.path("docs/a")}); !strings.Contains(string(got), "text in docs") {
		t.Errorf("inside the roots: %s", got)
	}
}

// The server starts a relative path at its own folder, and maitre at the server's cwd.
func TestWithinHoldsWhereverTheServerStartsAPath(t *testing.T) {
	t.Parallel()
	w, server := confinedFilesystem(t)
	server.settings["cwd"] = w.path("docs")
	server.settings["params"] = object{"paths": object{"within": []string{w.path("docs")}}}
	got := string(callOnce(t, server, "fs-read_multiple_files", object{"paths": []string{"a", "private/a"}}))
	if !strings.Contains(got, "text in docs") || strings.Contains(got, "text in private") {
		t.Errorf("got %s", got)
	}
}

func TestResultRulesReachIntoFastMCPsWrapper(t *testing.T) {
	t.Parallel()
	for rule, field := range map[string]string{"keep": "id", "drop": "ssn"} {
		got := callOnce(t, entry{"hr", object{
			"command": testenv.LangChain(t), "args": []string{testenv.Peer("people_server.py")},
			"tools": object{"people": object{"result": object{rule: []string{field}}}},
		}}, "hr-people", object{})
		if string(got.Get("structuredContent")) != `{"result":[{"id":1},{"id":2}]}` || strings.Contains(string(got), "078") {
			t.Errorf("%s: got %s", rule, got)
		}
	}
}
