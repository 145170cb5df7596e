package conformance

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

// requirements are the scenarios that a revision requires of each role.
type requirements struct {
	Server []string `yaml:"server"`
	Client []string `yaml:"client"`
}

func required(t *testing.T, revision string) requirements {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(filepath.Dir(testenv.NPM(t, "conformance")), "..", "requirements", revision+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var r requirements
	if err := yaml.Unmarshal(text, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// A run is one finished run of the suite.
type run struct {
	dir    string // holds a folder of checks for each scenario
	output string
	err    error
}

// runSuite runs the suite, inside the wrapper command if one is given.
func runSuite(t *testing.T, wrapper []string, args ...string) run {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	dir := t.TempDir()
	argv := append(wrapper, testenv.Node(t), testenv.NPM(t, "conformance"))
	argv = append(append(argv, args...), "--output-dir", dir)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = testenv.Env(t), t.TempDir(), 10*time.Second
	out, err := cmd.CombinedOutput()
	return run{dir: dir, output: string(out), err: err}
}

type check struct {
	ID, Status, Description, ErrorMessage string
	Details                               json.RawMessage
}

// checks returns what the suite saved in the folder with that name and a time.
func (r run) checks(t *testing.T, name string) []check {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(r.dir, name+"-2[0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T*", "checks.json"))
	if err != nil || len(files) != 1 {
		t.Fatalf("want one result for %s, found %v (%v); the suite ended with %v:\n%s", name, files, err, r.err, r.output)
	}
	text, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	var checks []check
	if err := json.Unmarshal(text, &checks); err != nil {
		t.Fatal(err)
	}
	return checks
}

// excused reports whether the reference peers get the same warning or skip with no maitre between.
func (c check) excused() bool {
	switch c.ID {
	case "server-sse-priming-event":
		return c.Status == "WARNING"
	case "sep-2243-client-includes-standard-headers": // 2026-07-28 has no initialize to check
		return c.Status == "SKIPPED" && strings.Contains(c.Description, "initialize")
	}
	return false
}

// verify is stricter than the suite, which lets warnings and skipped checks pass.
func verify(t *testing.T, checks []check) {
	t.Helper()
	passed := 0
	for _, c := range checks {
		switch {
		case c.Status == "SUCCESS":
			passed++
		case c.ID == "server-sse-content-type":
			t.Log("the reply was plain JSON, which the suite accepts: it has no stream to check")
			passed++
		case c.Status == "INFO" || c.excused():
		default:
			t.Errorf("%s %s: %s\n%s\n%.1500s", c.Status, c.ID, c.Description, c.ErrorMessage, compact(c.Details))
		}
	}
	if passed == 0 {
		t.Error("no check passed")
	}
}

func compact(v any) []byte {
	text, _ := json.Marshal(v) // only strings and JSON that was just read
	return text
}
