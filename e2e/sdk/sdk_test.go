// Package sdk tests "maitre sdk" as its users meet it: with the real type
// checkers, and with scripts that call real servers.
package sdk

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// A project is a user's folder.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, config string) project {
	p := project{t, t.TempDir(), testenv.Env(t)}
	p.write("my config.yaml", config)
	return p
}

func (p project) write(name, text string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p project) copy(name string) {
	p.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		p.Fatal(err)
	}
	p.write(name, string(text))
}

func (p project) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.dir, name))
	return err == nil
}

func (p project) try(dir string, command ...string) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	cmd := exec.CommandContext(p.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, p.env, &out, &log
	err = cmd.Run()
	return out.String(), log.String(), err
}

func (p project) run(command ...string) string {
	p.Helper()
	stdout, stderr, err := p.try(p.dir, command...)
	if err != nil {
		p.Fatalf("%.300s: %v\n%.6000s%.3000s", strings.Join(command, " "), err, stdout, stderr)
	}
	return stdout
}

func (p project) sdk(language string, more ...string) []string {
	return append([]string{testenv.Maitre(p), "sdk", "--config", "my config.yaml", "--lang", language, "--out", "tools"}, more...)
}

// A language knows how its files are checked and run.
type language struct {
	name, extension, script string
	check                   func(p project, scripts ...string)
	interpreter             func(testing.TB) string
}

var languages = []language{
	{"typescript", ".ts", "calls.mts", checkTypeScript, testenv.Node},
	{"python", ".py", "calls.py", checkPython, testenv.Python},
}

func checkTypeScript(p project, scripts ...string) {
	files, _ := filepath.Glob(filepath.Join(p.dir, "tools", "*.ts"))
	command := append([]string{testenv.Node(p), testenv.TSC(p), "--strict", "--noEmit"}, files...)
	if scripts != nil {
		command = append(append(command, "--module", "nodenext", "--allowImportingTsExtensions"), scripts...)
	}
	p.run(command...)
}

func checkPython(p project, scripts ...string) {
	p.run(append([]string{testenv.Python(p), "-m", "mypy", "--strict", "--cache-dir", os.DevNull, "tools"}, scripts...)...)
}

func eachLanguage(t *testing.T, test func(*testing.T, language)) {
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) { test(t, l) })
	}
}

// importAll shows that the files also load, which a type checker does not.
func (p project) importAll(l language) {
	if l.name == "python" {
		p.run(l.interpreter(p), "-W", "error", "-c", `import pkgutil, tools
for module in pkgutil.iter_modules(tools.__path__): __import__("tools." + module.name)`)
		return
	}
	p.run(l.interpreter(p), "--input-type=module", "-e", `import fs from "node:fs";
for (const name of fs.readdirSync("tools")) if (name.endsWith(".ts")) await import("./tools/" + name)`)
}

func TestWrappersOfRealCatalogsPassTheTypeCheckers(t *testing.T) {
	catalogs, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "catalogs"), "*.json"))
	config := "servers:\n"
	for _, path := range catalogs {
		config += fmt.Sprintf("  %s: {catalog: %q}\n", strings.TrimSuffix(filepath.Base(path), ".json"), path)
	}
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, config)
		t.Log(p.run(p.sdk(l.name)...))
		if !p.has("tools/sequential_thinking"+l.extension) || !p.has("tools/notion"+l.extension) {
			t.Fatal("a server has no file")
		}
		l.check(p)
		p.importAll(l)
	})
}

func TestWrappersOfOddSchemasPassTheTypeCheckers(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, `
hide_params: []
servers:
  runtime: {catalog: odd.json}
  import: {catalog: odd.json}
  random: {catalog: random.json}
groups:
  Runtime:
    description: "*/ \"\"\" \n# mypy: ignore-errors"
    tools: [import-tree]
    groups: {inner: {tools: [import-either]}}
`)
		p.copy("odd.json")
		p.write("random.json", randomCatalog(1, 150))
		if out := p.run(p.sdk(l.name)...); !strings.Contains(out, "170 tools") || !p.has("tools/runtime_inner"+l.extension) {
			t.Errorf("a tool or a group is missing: %s", out)
		}
		l.check(p)
		p.importAll(l)
	})
}

func TestScriptsCallRealServers(t *testing.T) {
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, fmt.Sprintf(`
servers:
  memory:
    command: %[1]q
    args: [%[2]q]
    env: {MEMORY_FILE_PATH: %[4]q}
    tools: {delete_entities: {confirm: true}}
  everything:
    command: %[1]q
    args: [%[3]q]
    tools:
      get-sum: {params: {b: {value: 40}}}
      get-env: {hide: true}
profiles:
  agent: {mode: search, exclude: [everything-echo]}
`, testenv.Node(t), testenv.NPM(t, "server-memory"), testenv.NPM(t, "server-everything"), filepath.Join(t.TempDir(), "memory.jsonl")))
		p.run(p.sdk(l.name, "--profile", "agent", "--data-dir", "state")...)
		p.copy(l.script)
		l.check(p, l.script)

		// From another folder, so that the wrappers have only what they remember.
		stdout, stderr, err := p.try(t.TempDir(), l.interpreter(t), filepath.Join(p.dir, l.script))
		lines := strings.Split(strings.TrimSpace(stdout), "\n")
		want := []string{
			"true",
			"The sum of 1 and 40 is 41.|The sum of 2 and 40 is 42.",
			"The sum of 1 and 40 is 41.",
			"memory-delete_entities did not run: it needs the user's confirmation",
			"true everything-echo: ",
			"true everything-get-env: ",
			"ToolError everything-get-sum",
		}
		if err != nil || len(lines) != len(want) {
			t.Fatalf("%v\n%s%s", err, stdout, stderr)
		}
		for i, line := range lines {
			if !strings.HasPrefix(line, want[i]) {
				t.Errorf("got %s\nwant %s", line, want[i])
			}
		}
		log := p.run(testenv.Maitre(t), "log", "--json", "--config", "my config.yaml", "--data-dir", "state")
		if strings.Count(log, `"tool":"everything-get-sum"`) != 4 || !strings.Contains(log, "maitre sdk") {
			t.Errorf("the log lacks calls:\n%s", log)
		}
	})
}

func TestScriptsKeepLargeIntegersAndSayWhenMaitreStops(t *testing.T) {
	scripts := map[string]string{
		"typescript": `import { same } from "./tools/workflows.ts"; console.log(String((await same({id: 1234567890123456789n})).result.id))`,
		"python":     "from tools import workflows\nprint(workflows.same(id=1234567890123456789)['result']['id'])",
	}
	eachLanguage(t, func(t *testing.T, l language) {
		p := newProject(t, "workflows: {same: {description: Gives its arguments., parameters: {id: {type: integer}}, script: return args}}")
		p.run(p.sdk(l.name)...)
		p.write(l.script, scripts[l.name])
		if got := p.run(l.interpreter(t), l.script); got != "1234567890123456789\n" {
			t.Errorf("got %s", got)
		}
		p.write("my config.yaml", "serverz: {}")
		if _, stderr, err := p.try(p.dir, l.interpreter(t), l.script); err == nil || !strings.Contains(stderr, `unknown key "serverz"`) || !strings.Contains(stderr, "maitre stopped (status 2)") {
			t.Errorf("%v\n%s", err, stderr)
		}
	})
}

func TestAServerThatIsDownKeepsItsFile(t *testing.T) {
	p := newProject(t, "servers: {odd: {catalog: odd.json}}")
	p.copy("odd.json")
	p.run(p.sdk("python")...)
	p.write("my config.yaml", "servers: {odd: {command: ./missing}}")
	if _, stderr, err := p.try(p.dir, p.sdk("python")...); err == nil || !strings.Contains(stderr, `"odd" is down`) || !p.has("tools/odd.py") {
		t.Errorf("%v\n%s", err, stderr)
	}
	p.write("my config.yaml", "servers: {}")
	if out := p.run(p.sdk("python")...); !strings.Contains(out, "Removed odd.py") || p.has("tools/odd.py") {
		t.Errorf("got %s", out)
	}
}
