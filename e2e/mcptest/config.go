package mcptest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// CommandKeys are a server's keys for a command line.
func CommandKeys(line ...string) string {
	args, _ := json.Marshal(line[1:])
	return fmt.Sprintf("command: %q, args: %s", line[0], args)
}

// KeysOnly is the setting that lets in API keys and nothing else.
const KeysOnly = "auth: {keys: true}"

// ServerEntry is a server's line of the config, with each "key: value" in YAML's flow style.
func ServerEntry(name string, keys ...string) string {
	return fmt.Sprintf("  %s: {%s}\n", name, strings.Join(keys, ", "))
}

// ModelSetting makes a scripted model the config's only one, named talker.
func ModelSetting(m *fakemodel.Server, keys ...string) string {
	return fmt.Sprintf("models: {talker: {url: %q, retries: 0, %s}}", m.URL, strings.Join(keys, ", "))
}

// WriteConfig saves top-level lines and servers' entries in a new folder, and returns the file's path.
func WriteConfig(t *testing.T, settings, servers []string) string {
	t.Helper()
	return testenv.WriteFile(t, "maitre.yaml", strings.Join(settings, "\n")+"\nservers:\n"+strings.Join(servers, ""))
}

// EditConfig saves a config with one text replaced, by rename as editors do.
func EditConfig(t *testing.T, path, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(path)
	Check(t, err)
	if !strings.Contains(string(text), old) {
		t.Fatalf("the config has no %q:\n%s", old, text)
	}
	Check(t, os.WriteFile(path+".new", []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
	Check(t, os.Rename(path+".new", path))
}

// PassWorkflow is the setting for a workflow, pass, that calls the tool which it is given.
const PassWorkflow = `workflows: {pass: {description: Calls a tool., parameters: {name: {type: string}, arguments: {type: object}}, ` +
	`script: "return await tools[args.name](args.arguments)"}}`
