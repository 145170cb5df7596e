package real

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// An npmServer is an official server, with requests that use all that it offers.
type npmServer struct {
	name    string
	command []string
	env     map[string]string
	lists   []string // the kinds that it lists
	steps   []step
}

func (s npmServer) entry() entry {
	settings := object{"command": s.command[0], "args": s.command[1:]}
	if s.env != nil {
		settings["env"] = s.env
	}
	return entry{s.name, settings}
}

// A workspace is a new folder for the servers of one session to change.
type workspace string

func newWorkspace(t *testing.T) workspace {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := workspace(dir)
	if err := os.WriteFile(w.path("dot.png"), []byte("\x89PNG\r\n\x1a\n\x00\xff"), 0o600); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w workspace) path(name string) string { return filepath.Join(string(w), name) }

func (w workspace) uri() string { return (&url.URL{Scheme: "file", Path: string(w)}).String() }

// awkward is text that a relay which decodes and encodes might change.
const awkward = "naïve 日本語 🙂 <b>&amp;</b> \"quoted\" back\\slash \u2028\ttab\r\nsecond line\n"

func filesystem(t *testing.T, w workspace) npmServer {
	note, moved := w.path("notes/a.txt"), w.path("notes/b.txt")
	return npmServer{
		name:    "fs",
		command: []string{testenv.Node(t), testenv.NPM(t, "server-filesystem"), string(w)},
		lists:   []string{"tools"},
		steps: []step{
			call("list_allowed_directories", object{}),
			call("create_directory", object{"path": w.path("notes")}),
			call("write_file", object{"path": note, "content": awkward}),
			call("read_file", object{"path": note}),
			call("edit_file", object{"path": note, "edits": []object{{"oldText": "second", "newText": "last"}}}),
			call("move_file", object{"source": note, "destination": moved}),
			call("read_text_file", object{"path": moved, "head": 1}),
			call("read_text_file", object{"path": note}), // gone: a tool error
			call("read_multiple_files", object{"paths": []string{moved, note}}),
			call("read_media_file", object{"path": w.path("dot.png")}),
			call("get_file_info", object{"path": moved}),
			call("list_directory", object{"path": string(w)}),
			call("list_directory_with_sizes", object{"path": w.path("notes")}),
			call("directory_tree", object{"path": string(w)}),
			call("search_files", object{"path": string(w), "pattern": "**/*.txt"}),
		},
	}
}

func memory(t *testing.T) npmServer {
	relations := object{"relations": []object{{"from": "tea", "to": "cup", "relationType": "fills"}}}
	return npmServer{
		name:    "mem",
		command: []string{testenv.Node(t), testenv.NPM(t, "server-memory")},
		env:     map[string]string{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "memory.jsonl")},
		lists:   []string{"tools", "resources", "resources/templates"},
		steps: []step{
			call("create_entities", object{"entities": []object{
				{"name": "tea", "entityType": "drink", "observations": []string{awkward}},
				{"name": "cup", "entityType": "vessel", "observations": []string{}},
			}}),
			call("create_relations", relations),
			call("add_observations", object{"observations": []object{{"entityName": "cup", "contents": []string{"blue"}}}}),
			call("search_nodes", object{"query": "日本語"}),
			call("open_nodes", object{"names": []string{"tea", "cup"}}),
			read("memory://knowledge-graph"),
			call("delete_observations", object{"deletions": []object{{"entityName": "cup", "observations": []string{"blue"}}}}),
			call("delete_relations", relations),
			call("delete_entities", object{"entityNames": []string{"tea"}}),
			call("read_graph", object{}),
		},
	}
}

func everything(t *testing.T, c client, answers bool) npmServer {
	main := testenv.NPM(t, "server-everything")
	steps := []step{
		call("echo", object{"message": awkward}),
		call("get-sum", object{"a": 0.1, "b": 1e21}),
		call("get-sum", object{"a": "one"}), // invalid: a tool error
		call("get-annotated-message", object{"messageType": "error", "includeImage": true}),
		call("get-resource-links", object{"count": 2}),
		call("get-resource-reference", object{"resourceType": "Text", "resourceId": 2}),
		call("get-structured-content", object{"location": "Chicago"}),
		call("get-tiny-image", object{}),
		// Always give data: its default is an address on the internet.
		call("gzip-file-as-resource", object{"name": "a.gz", "data": "data:text/plain,hello"}),
		read("demo://resource/session/a.gz"),
		call("toggle-simulated-logging", object{}),
		call("toggle-simulated-logging", object{}),
		call("toggle-subscriber-updates", object{}),
		call("toggle-subscriber-updates", object{}),
		call("trigger-long-running-operation", object{"duration": 0.06, "steps": 3}).withProgress(3),
		prompt("simple-prompt", object{}),
		prompt("args-prompt", object{"city": "Zürich"}),
		prompt("args-prompt", object{}), // invalid: a protocol error
		prompt("completable-prompt", object{"department": "Sales", "name": "Eve"}),
		prompt("resource-prompt", object{"resourceType": "Text", "resourceId": "3"}),
		read("demo://resource/dynamic/text/7"),
		complete(object{"type": "ref/prompt", "name": "completable-prompt"}, "department", "S"),
		complete(object{"type": "ref/resource", "uri": "demo://resource/dynamic/text/{resourceId}"}, "resourceId", "1"),
	}
	documents, err := os.ReadDir(filepath.Join(filepath.Dir(main), "docs"))
	if err != nil {
		t.Fatal(err)
	}
	for _, document := range documents {
		steps = append(steps, read("demo://resource/static/document/"+document.Name()))
	}
	if answers {
		steps = append(steps,
			call("trigger-sampling-request", object{"prompt": awkward}),
			call("trigger-elicitation-request", object{}),
			call("get-roots-list", object{}))
	}
	if c.tasks {
		research := call("simulate-research-query", object{"topic": "tea"})
		research.Task = true
		steps = append(steps, research)
	}
	return npmServer{
		name:    "every",
		command: []string{testenv.Node(t), main, "stdio"},
		lists:   []string{"tools", "prompts", "resources", "resources/templates"},
		steps:   steps,
	}
}

func complete(ref object, argument, value string) step {
	return step{Method: "completion/complete", Params: object{"ref": ref, "argument": object{"name": argument, "value": value}}}
}
