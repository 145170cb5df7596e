package config

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// translateEntry respells one server, and reports whether there is anything to serve.
// Keys that are already maitre's pass as they are.
func (t *translator) translateEntry(n *node, path string) bool {
	if !n.is(mapKind) {
		return n.key != "//" && n.key != "_comment" && n.key != "$comment"
	}
	n.foreign = true
	flatten(n)
	renameKeys(n)
	t.translateSwitch(n, path)
	if on, ok := n.get("enabled").truth(); !n.hasAny("command", "url", "catalog") && (t.client == zed || ok && !on) {
		t.warn(n.keyAt, path, `skipped, as it has no "command" or "url"; add one to use it through maitre`)
		return false
	}
	t.translateTransport(n, path)
	t.translateTimeouts(n, path)
	t.translateOAuth(n, path)
	t.translateVariables(n, path)
	translateForwarding(n)
	t.startInWorkspace(n)
	t.dropClientKeys(n, path)
	return true
}

// flatten lifts what Cline nests under transport and older Zed under command,
// and splits a command line such as Cursor accepts.
func flatten(n *node) {
	for _, key := range []string{"transport", "command"} {
		if n.get(key).is(mapKind) {
			nested := n.take(key)
			n.set("command", nested.take("path"))
			for _, item := range nested.items {
				n.set(item.key, item)
			}
		}
	}
	command := n.get("command")
	words := strings.Fields(command.scalar())
	launchers := []string{"npx", "uvx", "uv", "bunx", "pnpm", "node", "deno", "python", "python3", "docker"}
	if len(words) < 2 || !slices.Contains(launchers, words[0]) || n.get("args").isScalar() ||
		len(n.get("args").children()) > 0 || strings.ContainsAny(command.text, `"'`) {
		return
	}
	command.text = words[0]
	args := n.ensure("args", listKind)
	for _, word := range words[1:] {
		args.items = append(args.items, command.derive(textKind, word))
	}
}

func renameKeys(n *node) {
	if n.hasAny("httpUrl") {
		n.set("type", n.get("httpUrl").derive(textKind, TransportHTTP))
	}
	if n.get("tools").is(listKind) { // Copilot's filter, not our rules
		n.set("include", n.take("tools"))
	}
	for _, pair := range [][2]string{
		{"serverUrl", "url"}, {"httpUrl", "url"}, {"http_headers", "headers"}, {"envFile", "env_file"},
		{"transportType", "type"}, {"includeTools", "include"}, {"enabled_tools", "include"},
	} {
		n.set(pair[1], n.take(pair[0]))
	}
	for _, key := range []string{"excludeTools", "disabledTools", "disabled_tools"} {
		switch more := n.take(key); {
		case more.is(listKind) && n.get("exclude").is(listKind):
			n.get("exclude").items = append(n.get("exclude").items, more.items...)
		case more.isSet():
			n.set("exclude", more)
		}
	}
}

func (t *translator) translateSwitch(n *node, path string) {
	disabled := n.take("disabled")
	if off, ok := disabled.truth(); off {
		switchOff(n)
	} else if !ok && disabled.isSet() {
		t.fail(disabled.at, below(path, "disabled"), "this is not a switch; write true or false")
	}
}

func (t *translator) translateTransport(n *node, path string) {
	named := n.take("type")
	if !named.isSet() {
		named = n.take("transport")
	}
	if !named.isSet() {
		return
	}
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(named.scalar())) {
	case "stdio", "local", "remote", TransportAuto:
	case TransportHTTP, "streamablehttp":
		n.set("transport", named.derive(textKind, TransportHTTP))
	case TransportSSE:
		n.set("transport", named.derive(textKind, TransportSSE))
	default:
		markUnusable(n, named.at, path, "maitre does not speak the transport %q; use stdio, http or sse", named.scalar())
	}
}

func markUnusable(n *node, at Position, path, format string, args ...any) {
	if n.unusable == nil {
		n.unusable = new(problem(at, path, format, args...))
	}
}

// translateTimeouts gives bare numbers the unit that their client means.
func (t *translator) translateTimeouts(n *node, path string) {
	convert := func(from, to string, unit time.Duration) {
		value := n.take(from)
		if count, err := strconv.ParseFloat(value.scalar(), 64); err == nil {
			if count <= 0 {
				return // "no limit" or "the default"
			}
			value.kind, value.text = textKind, time.Duration(min(count*float64(unit), 1<<62)).String()
		}
		n.set(to, value)
	}
	convert("timeout", "timeout", t.timeoutUnit(n.get("timeout"), path))
	convert("tool_timeout_sec", "timeout", time.Second)
	convert("startup_timeout_ms", "start_timeout", time.Millisecond)
	convert("startup_timeout_sec", "start_timeout", time.Second)
}

func (t *translator) timeoutUnit(timeout *node, path string) time.Duration {
	const clineMost = 3600
	count, _ := strconv.ParseFloat(timeout.scalar(), 64)
	switch {
	case t.client == zed || t.client == codex:
		return time.Second
	case t.client == claudeCode || t.client == gemini || count > clineMost:
		return time.Millisecond
	case t.client != cline && count >= 1000:
		// Either unit is plausible. The longer one cuts no call short.
		t.warn(timeout.at, below(path, "timeout"), `clients differ on the unit, and %s is taken as seconds; write "%[1]ss" or "%[1]sms"`, timeout.text)
	}
	return time.Second
}

// translateForwarding respells Codex's keys, which name variables instead of expanding them.
func translateForwarding(n *node) {
	for _, item := range n.take("env_vars").children() {
		if item.is(mapKind) {
			item = item.get("name")
		}
		if item != nil {
			names := n.ensure("pass_env", listKind)
			names.items = append(names.items, item)
		}
	}
	for _, header := range n.take("env_http_headers").children() {
		n.ensure("headers", mapKind).set(header.key, header.derive(textKind, "${"+header.scalar()+":-}"))
	}
	if name := n.take("bearer_token_env_var"); name.isSet() {
		n.ensure("headers", mapKind).set("Authorization", name.derive(textKind, "Bearer ${"+name.scalar()+"}"))
	}
}

// startInWorkspace makes relative paths start where the client would start them.
func (t *translator) startInWorkspace(n *node) {
	if t.workspace == t.folder() {
		return
	}
	if n.hasAny("command") && !n.get("cwd").isSet() {
		n.set("cwd", n.derive(textKind, "."))
	}
	for _, key := range []string{"cwd", "env_file"} {
		value := n.get(key)
		path := value.scalar()
		if path == "" || filepath.IsAbs(path) || path[0] == '$' || path[0] == '~' {
			continue
		}
		if key == "cwd" || !exists(filepath.Join(t.folder(), path)) {
			value.text = filepath.Join(EscapeText(t.workspace), path)
		}
	}
}

// dropClientKeys removes what only the client acts on, with a word where the loss could surprise.
func (t *translator) dropClientKeys(n *node, path string) {
	for _, key := range []string{
		"autoApprove", "alwaysAllow", "alwaysLoad", "trust", "description", "name", "dev", "gallery", "version",
		"source", "settings", "remote", "required", "default_tools_approval_mode", "supports_parallel_tool_calls",
	} {
		n.take(key)
	}
	for _, tool := range n.get("tools").children() {
		tool.take("approval_mode")
	}
	if tools := n.get("tools"); tools.is(mapKind) && t.client == codex {
		tools.items = slices.DeleteFunc(tools.items, func(tool *node) bool { return len(tool.items) == 0 })
	}
	for _, key := range []string{"headersHelper", "auth", "scopes", "oauth_resource", "bearer_token"} {
		if !hasKey[Server](key) && n.get(key) != nil {
			t.warn(n.take(key).keyAt, path, `%q is ignored; if the server needs a token, give it in "headers"`, key)
		}
	}
	n.take("sandbox")
	sandboxed := n.take("sandboxEnabled")
	if on, _ := sandboxed.truth(); on {
		markUnusable(n, sandboxed.keyAt, path, "maitre cannot give this server the client's sandbox; run it in a container, or remove sandboxEnabled")
	}
}
