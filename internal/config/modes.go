package config

import (
	"slices"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config/tree"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Values of mode.
const (
	ModeList   = "list"
	ModeSearch = "search"
	ModeCode   = "code"
)

// WorkflowServer stands where a workflow needs a server's name: in a profile, a group and the log.
const WorkflowServer = "workflows"

// A Group is a branch of the tree that browse_tools walks.
type Group struct {
	Name string `key:"*"`
	At   Position

	Description string   `key:"description" doc:"What its tools are for, in a line for the model."`
	Servers     []string `key:"servers" doc:"It has all the tools of these servers."`
	Tools       []string `key:"tools" doc:"It has the tools whose offered names match these globs."`
	Groups      []*Group `key:"groups" doc:"The groups inside it, by name. They choose their tools first."`
}

// A Workflow is a saved script that is offered as one tool.
type Workflow struct {
	Name string `key:"*"`
	At   Position

	Description string     `key:"description" doc:"What it does, for the model."`
	Parameters  wire.Value `key:"parameters" form:"object" doc:"A JSON Schema for each parameter, by name; those without a default are required. Or a whole input schema."`
	Script      string     `key:"script" doc:"The body of an async JavaScript or TypeScript function, with tools and args in scope."`
	ReadOnly    bool       `key:"read_only" default:"false" doc:"Mark it read-only, and let it call only tools that are."`
	Confirm     bool       `key:"confirm" default:"false" doc:"Ask the user before it starts. The tools that it calls still ask for themselves."`
	Examples    []string   `key:"examples" doc:"Requests that should find it in a search."`
	LintIgnore  []string   `key:"lint_ignore" doc:"Lint rules to silence for it."`
}

// Code bounds each run of run_code or of a workflow.
type Code struct {
	Timeout time.Duration `key:"timeout" default:"30s" doc:"The limit on one run. It stops while a person is being asked."`
	Memory  int64         `key:"memory" default:"128MiB" form:"size" doc:"The memory that one run may use."`
	Calls   int           `key:"calls" default:"100" doc:"The tool calls that one run may make."`
	Output  int64         `key:"output" default:"64KiB" form:"size" doc:"How much one run may return and log."`
}

// ModeOf returns the mode of a profile, or of the whole menu for nil.
func (c *Config) ModeOf(p *Profile) string {
	switch {
	case p != nil && p.Mode != "":
		return p.Mode
	case c.Mode != "":
		return c.Mode
	}
	return ModeList
}

func (g *Group) check(d *decoder, n *tree.Node, path string) {
	if strings.TrimSpace(g.Name) == "" || strings.Contains(g.Name, "/") {
		d.Fail(n.KeyAt, path, `a group needs a name with no slash in it; put one group inside another under "groups"`)
	}
}

func (w *Workflow) check(d *decoder, n *tree.Node, path string) {
	switch {
	case !prose.IsName(w.Name, "_-"):
		d.Fail(n.KeyAt, path, "clients refuse a tool named %q; use letters, digits, _ and -", w.Name)
	case strings.TrimSpace(w.Script) == "":
		d.Fail(n.KeyAt, path, `a workflow needs a script; add "script: |" with the code indented below`)
	case strings.TrimSpace(w.Description) == "":
		d.Fail(n.KeyAt, path, `a workflow needs a description, or no model will know when to call it; add "description"`)
	}
	d.checkParameters(n.Get("parameters"), tree.JoinKey(path, "parameters"))
}

// InputSchema returns the schema of the workflow's arguments.
func (w *Workflow) InputSchema() wire.Value { return objectSchema(w.Parameters) }

// checkModes checks the rules that tie groups and workflows to the servers of these names.
func (c *Config) checkModes(d *decoder, n *tree.Node, servers []string) {
	if s := c.Server(WorkflowServer); s != nil && len(c.Workflows) > 0 {
		d.Fail(s.At, "servers."+WorkflowServer, "profiles, groups and the log use this name for the workflows; rename the server")
	}
	checkGroupServers(d, n, c.Groups, nil, servers)
}

func checkGroupServers(d *decoder, root *tree.Node, groups []*Group, above, servers []string) {
	for _, g := range groups {
		path := append(slices.Clip(above), "groups", g.Name)
		checkServerNames(d, root, append(slices.Clip(path), "servers"), g.Servers, servers)
		checkGroupServers(d, root, g.Groups, path, servers)
	}
}

// Search says how search_tools ranks.
type Search struct {
	Embeddings string `key:"embeddings" default:"off" doc:"Rank by meaning too: off, local (a model run inside maitre), or a name under models."`
	ModelDir   string `key:"model_dir" form:"path" expand:"true" doc:"A folder with the local model's config.json, vocab.txt and model.safetensors. By default all-MiniLM-L6-v2 is downloaded."`
	Learn      bool   `key:"learn" default:"true" doc:"Whether to keep a search that led to a successful call, and rank by it."`
}

// Values of embeddings, besides a model's name.
const (
	EmbeddingsOff   = "off"
	EmbeddingsLocal = "local"
)

// checkSearch checks embeddings against the models that there are.
func (c *Config) checkSearch(d *decoder, root *tree.Node) {
	n, name := root.Get("search"), c.Search.Embeddings
	if c.Search.ModelDir != "" && name != EmbeddingsLocal {
		d.Warn(n.Get("model_dir").KeyAt, "search", `"model_dir" has no effect without "embeddings: local"`)
	}
	if !n.Get("embeddings").IsSet() || name == EmbeddingsOff || name == EmbeddingsLocal {
		return
	}
	at, choices := n.Get("embeddings").At, []string{EmbeddingsOff, EmbeddingsLocal}
	for _, m := range c.Models {
		if m.Name != name {
			choices = append(choices, m.Name)
			continue
		}
		if m.API != APIOpenAI {
			d.Fail(at, "search.embeddings", "the API of the model %q has no embeddings; name one with api: openai, or write local", name)
		}
		return
	}
	fix := didYouMean(name, choices, `write off, local or a name under "models"`)
	d.Fail(at, "search.embeddings", "there is no model %q; %s", name, fix)
}
