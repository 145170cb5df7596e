package config

import (
	"slices"
	"strings"
	"time"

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

func (g *Group) check(d *decoder, n *node, path string) {
	if strings.TrimSpace(g.Name) == "" || strings.Contains(g.Name, "/") {
		d.fail(n.keyAt, path, `a group needs a name with no slash in it; put one group inside another under "groups"`)
	}
}

func (w *Workflow) check(d *decoder, n *node, path string) {
	switch {
	case !isName(w.Name, "_-"):
		d.fail(n.keyAt, path, "clients refuse a tool named %q; use letters, digits, _ and -", w.Name)
	case strings.TrimSpace(w.Script) == "":
		d.fail(n.keyAt, path, `a workflow needs a script; add "script: |" with the code indented below`)
	case strings.TrimSpace(w.Description) == "":
		d.fail(n.keyAt, path, `a workflow needs a description, or no model will know when to call it; add "description"`)
	}
	d.checkParameters(n.get("parameters"), below(path, "parameters"))
}

// InputSchema returns the schema of the workflow's arguments.
func (w *Workflow) InputSchema() wire.Value { return objectSchema(w.Parameters) }

// checkModes holds the rules that tie groups and workflows to the servers of these names.
func (c *Config) checkModes(d *decoder, n *node, servers []string) {
	if s := c.Server(WorkflowServer); s != nil && len(c.Workflows) > 0 {
		d.fail(s.At, "servers."+WorkflowServer, "profiles, groups and the log use this name for the workflows; rename the server")
	}
	checkGroupServers(d, n, c.Groups, nil, servers)
}

func checkGroupServers(d *decoder, root *node, groups []*Group, above, servers []string) {
	for _, g := range groups {
		path := append(slices.Clip(above), "groups", g.Name)
		checkServerNames(d, root, append(slices.Clip(path), "servers"), g.Servers, servers)
		checkGroupServers(d, root, g.Groups, path, servers)
	}
}
