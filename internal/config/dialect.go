package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// A client is whose rules a file follows, where clients read the same text differently.
type client int

const (
	anyClient client = iota
	claudeCode
	cline
	codex
	gemini
	zed
)

// A translator rewrites a file's tree, in place, into maitre's own spelling.
type translator struct {
	*source
	client    client
	workspace string // the folder that the client would have open
	servers   *node  // those translated so far
}

func translate(s *source, root *node) {
	t := &translator{source: s, workspace: s.folder(), servers: root.derive(mapKind, "")}
	if slices.Contains([]string{".vscode", ".cursor", ".gemini", ".zed", ".codex", ".roo"}, filepath.Base(t.workspace)) {
		t.workspace = filepath.Dir(t.workspace)
	}
	t.client = t.clientOf(root)
	t.takeBareMap(root)
	t.takeBlocks(root)
	if t.format != yamlFormat {
		t.applyOffLists(root)
		t.takeProjects(root.take("projects"))
		if len(t.servers.items) == 0 && len(root.items) > 0 {
			t.warn(root.at, "", `this file lists no servers; they belong under "mcpServers" or "servers"`)
		}
	}
	t.dropOtherSettings(root)
	root.set("servers", t.servers)
}

func (t *translator) clientOf(root *node) client {
	name, folder := strings.ToLower(filepath.Base(t.path)), strings.ToLower(filepath.Base(t.folder()))
	anyEntryHas := func(keys ...string) bool {
		return slices.ContainsFunc(root.get("mcpServers").children(), func(n *node) bool { return n.hasAny(keys...) })
	}
	switch {
	case root.hasAny("mcp_servers") && t.format == tomlFormat:
		return codex
	case root.hasAny("context_servers"):
		return zed
	case name == ".mcp.json", name == ".claude.json", name == "managed-mcp.json":
		return claudeCode
	case strings.HasPrefix(name, "cline_"), folder == ".cline", anyEntryHas("autoApprove", "alwaysAllow", "transportType"):
		return cline
	case slices.Contains([]string{".gemini", "gemini-cli", "geminicli"}, folder),
		name == "settings.json" && root.hasAny("mcpServers"), anyEntryHas("httpUrl", "includeTools", "excludeTools", "trust"):
		return gemini
	}
	return anyClient
}

// blockKeys are the keys under which clients list their servers.
func blockKeys() []string { return []string{"servers", "mcpServers", "context_servers", "mcp_servers"} }

func looksLikeServer(n *node) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl", "catalog"}, func(key string) bool {
		return n.get(key).isScalar()
	}) || n.get("transport").hasAny("command", "url")
}

func isBareServer(n *node) bool { return looksLikeServer(n) && !strings.HasPrefix(n.key, "x-") }

// takeBareMap takes the servers of a file that has them at its top.
func (t *translator) takeBareMap(root *node) {
	hasBlock := slices.ContainsFunc(blockKeys(), func(key string) bool {
		return root.get(key) != nil && !looksLikeServer(root.get(key))
	})
	if hasBlock || !slices.ContainsFunc(root.items, isBareServer) {
		return
	}
	for _, n := range slices.Clone(root.items) {
		// In YAML any other key must be one of ours; elsewhere a map is a server with a slip in it.
		if isBareServer(n) || t.format != yamlFormat && n.is(mapKind) && !hasKey[Config](n.key) {
			t.add(root.take(n.key), "", t.format != yamlFormat)
		}
	}
}

func (t *translator) takeBlocks(root *node) {
	for _, block := range slices.Clone(root.items) {
		switch {
		case slices.Contains(blockKeys(), block.key):
			t.addBlock(root.take(block.key))
		case block.key == "mcp" && t.format == jsonFormat: // VS Code's settings.json
			t.addBlock(block.get("servers"))
		}
	}
}

func (t *translator) addBlock(block *node) {
	if !block.isSet() {
		return
	}
	if block.kind != mapKind {
		t.fail(block.at, block.key, "expected a map, found %s; put each server's keys under its name, with no dash or [ ]", block.kind)
		return
	}
	for _, n := range block.items {
		t.add(n, block.key, block.key != "servers" || t.format != yamlFormat)
	}
}

// add reports whether it kept the entry.
func (t *translator) add(n *node, block string, foreign bool) bool {
	if foreign && !t.translateEntry(n, below(block, n.key)) {
		return false
	}
	if first := t.servers.get(n.key); first != nil {
		t.fail(n.keyAt, below(block, n.key), "a server of this name is already on line %d; rename or remove one", first.keyAt.Line)
	}
	t.servers.items = append(t.servers.items, n)
	return true
}

// applyOffLists switches off the servers that Claude Code's or Gemini's lists in n rule out.
func (t *translator) applyOffLists(n *node) {
	allowed := n.get("mcp").get("allowed")
	for _, server := range t.servers.items {
		if n.get("disabledMcpServers").lists(server.key) || n.get("disabledMcpjsonServers").lists(server.key) ||
			n.get("mcp").get("excluded").lists(server.key) || allowed.is(listKind) && !allowed.lists(server.key) {
			switchOff(server)
		}
	}
}

func switchOff(server *node) {
	if server.is(mapKind) {
		server.set("enabled", server.derive(boolKind, "false"))
	}
}

// takeProjects adds the servers that Claude Code keeps for single projects. As
// there, only those of the project that holds the working folder are on.
func (t *translator) takeProjects(projects *node) {
	current := currentProject(projects)
	for _, project := range projects.children() {
		t.workspace = project.key
		for _, n := range project.get("mcpServers").children() {
			if project == current {
				t.servers.take(n.key)
			}
			for t.servers.get(n.key) != nil {
				n.key += "-" + filepath.Base(project.key)
			}
			if t.add(n, "mcpServers", true) && project != current {
				switchOff(n)
				t.warn(n.keyAt, below("mcpServers", n.key), "it is off, as it belongs to the project %q; start maitre in that folder to use it", project.key)
			}
		}
	}
	t.applyOffLists(current)
}

func currentProject(projects *node) *node {
	working, err := os.Getwd()
	if err != nil {
		return nil
	}
	var current *node
	for _, project := range projects.children() {
		inside, err := filepath.Rel(project.key, working)
		if err == nil && filepath.IsLocal(inside) && (current == nil || len(project.key) > len(current.key)) {
			current = project
		}
	}
	return current
}

// dropOtherSettings removes the top-level keys that are not meant for maitre.
func (t *translator) dropOtherSettings(root *node) {
	names := append(keyNames(reflect.TypeFor[Config]()), "mcpServers")
	root.items = slices.DeleteFunc(root.items, func(n *node) bool {
		switch {
		case t.format == yamlFormat:
			if closest(n.key, names) == "mcpServers" {
				t.fail(n.keyAt, "", `unknown key %q; did you mean "mcpServers"?`, n.key)
				return true
			}
			return n.key == "$schema" || strings.HasPrefix(n.key, "x-")
		case t.client == codex || t.client == zed:
			return true // a whole application's settings, where a key of ours means something else
		case isOneOf(closest(n.key, names), "tools prompts resources"):
			return !strings.HasPrefix(filepath.Base(t.path), "maitre") // Gemini's "tools", say, are its own settings
		case n.key == "version":
			return !n.is(numberKind)
		}
		return closest(n.key, names) == "" // a near miss stays, to be warned about
	})
}
