package config

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config/tree"
)

func (t *DeclaredTool) check(d *decoder, n *tree.Node, path string) {
	switch {
	case !prose.IsName(t.Key, "_-"):
		d.Fail(n.KeyAt, path, "clients refuse a tool named %q; use letters, digits, _ and -", t.Key)
	case strings.TrimSpace(t.Description) == "":
		d.Fail(n.KeyAt, path, `a tool needs a description, or no model will know when to call it; add "description"`)
	}
	declared := d.declaredParameters(n, path)
	for _, k := range []string{"command", "args", "stdin", "env", "url", "query", "headers", "body", "form"} {
		d.checkPlaceholders(n.Get(k), tree.JoinKey(path, k), declared)
	}
	for i, name := range t.Verbatim {
		d.checkDeclared(n.Get("verbatim").ItemAt(i), tree.JoinKey(path, "verbatim"), name, declared)
	}
	if !n.Get("output").Get("type").IsScalar() {
		d.checkParameters(n.Get("output"), tree.JoinKey(path, "output"))
	}
	switch {
	case len(t.Command) > 0 && t.URL != "":
		d.Fail(n.Get("url").KeyAt, path, `both "command" and "url" are set; keep one`)
	case len(t.Command) > 0:
		d.refuseKeys(n, path, "url", "method", "query", "headers", "body", "form")
		t.checkCommand(d, n, path)
	case n.Get("url").IsSet():
		d.refuseKeys(n, path, "command", "args", "stdin", "env", "pass_env", "cwd", "verbatim")
		t.checkRequest(d, n, path)
	default:
		d.Fail(n.KeyAt, path, `nothing says what this tool does; add "command: [PROGRAM, ARGUMENT]" or "url"`)
	}
	t.checkWidget(d, n, path)
}

// declaredParameters returns the names that a tool or a prompt declares.
func (d *decoder) declaredParameters(n *tree.Node, path string) (names []string) {
	path = tree.JoinKey(path, "parameters")
	for _, p := range d.checkParameters(n.Get("parameters"), path) {
		names = append(names, p.Key)
		// Ignored as unknown keywords, these would leave the model to set what was meant to be hidden.
		for _, k := range []string{"value", "from", "hide"} {
			if rule := p.Get(k); rule != nil {
				d.Fail(rule.KeyAt, tree.JoinKey(path, p.Key), `%q is not JSON Schema; beside a tool's "parameters", write "params: {%s: {%[1]s: …}}"`, k, p.Key)
			}
		}
		if required := p.Get("required"); required.Is(tree.Bool) {
			d.Fail(required.KeyAt, tree.JoinKey(path, p.Key), `remove "required": a parameter is required unless it has a default, which may be null`)
		}
	}
	return names
}

func (d *decoder) checkPlaceholders(n *tree.Node, path string, declared []string) {
	for _, name := range ParseTemplate(n.Scalar()).Params() {
		d.checkDeclared(n.At, path, name, declared)
	}
	for _, item := range n.Children() {
		if strings.Contains(item.Key, "{{") {
			d.Fail(item.KeyAt, path, `a placeholder can only be a value, and needs quotes: "{{name}}"`)
		}
		d.checkPlaceholders(item, path, declared)
	}
}

func (d *decoder) checkDeclared(at Position, path, name string, declared []string) {
	if slices.Contains(declared, name) {
		return
	}
	fix := didYouMean(name, declared, `declare it under "parameters", or write {{{{ for a literal {{`)
	d.Fail(at, path, "there is no parameter %q; %s", name, fix)
}

func (d *decoder) refuseKeys(n *tree.Node, path, needed string, keys ...string) {
	for _, k := range keys {
		if unused := n.Get(k); unused.IsSet() {
			d.Fail(unused.KeyAt, path, "%q has no effect without %q; remove it", k, needed)
		}
	}
}

func (t *DeclaredTool) checkCommand(d *decoder, n *tree.Node, path string) {
	t.Command, t.Args = append(t.Command, t.Args...), nil
	at := func(i int) Position {
		if listed := max(1, len(n.Get("command").Items)); i >= listed {
			return n.Get("args").ItemAt(i - listed)
		}
		return n.Get("command").ItemAt(i)
	}
	if hasPlaceholder(t.Command[0]) {
		d.Fail(at(0), tree.JoinKey(path, "command"), "a caller cannot choose the program; name it, and give placeholders as its arguments")
	}
	input := t.Stdin.Text()
	if i, program, fix := findScript(t.Command, hasPlaceholder(input)); program != "" {
		d.Fail(at(i), tree.JoinKey(path, "command"), "%s would run a placeholder's value as code; %s", program, fix)
	}
	if hasPlaceholder(input) && strings.HasPrefix(strings.TrimSpace(input), `{"`) {
		d.Fail(n.Get("stdin").At, tree.JoinKey(path, "stdin"), "a value could break out of JSON that is written as text; write it as a map, without the quotes around it")
	}
	if hasPlaceholder(t.Cwd) {
		d.Fail(n.Get("cwd").At, tree.JoinKey(path, "cwd"), "a caller cannot choose the folder; give the path as an argument")
	}
	t.Cwd = cmp.Or(t.Cwd, d.dir)
	t.Command[0] = commandPath(ParseTemplate(t.Command[0]).Head(), d.dir, t.Cwd)
	// What comes from outside the file has no placeholders, whatever it looks like.
	env := d.externalEnv(t.PassEnv)
	for name, value := range env {
		env[name] = Template{{Text: value}}.String()
	}
	maps.Copy(env, t.Env)
	t.Env = env
	d.checkEnvNames(n.Get("env"), tree.JoinKey(path, "env"))
}

func (t *DeclaredTool) checkRequest(d *decoder, n *tree.Node, path string) {
	t.URL = strings.TrimSpace(t.URL)
	head := ParseTemplate(t.URL).Head()
	_, afterScheme, _ := strings.Cut(head, "://")
	switch {
	case len(d.scope.unusableReasons) > 0:
	case hasPlaceholder(t.URL) && !strings.ContainsAny(afterScheme, "/?"):
		d.Fail(n.Get("url").At, tree.JoinKey(path, "url"), "a caller cannot choose the host; put placeholders after it and a slash, as in https://example.com/{{name}}")
	default:
		d.checkURL(strings.TrimSpace(head), n.Get("url"), tree.JoinKey(path, "url"), exampleURL)
	}
	d.checkHeaders(t.Headers, n.Get("headers"), tree.JoinKey(path, "headers"))
	for _, header := range n.Get("headers").Children() {
		if strings.EqualFold(header.Key, "Host") && hasPlaceholder(header.Text) {
			d.Fail(header.At, tree.JoinKey(path, "headers"), "a caller cannot choose the host; write it out")
		}
	}
	switch {
	case t.Body != nil && t.Form != nil:
		d.Fail(n.Get("form").KeyAt, path, `both "body" and "form" are set; keep one`)
	case t.Body.IsString() && ParseTemplate(t.Body.Text()).Whole() == "":
		d.Fail(n.Get("body").At, tree.JoinKey(path, "body"), `a body is sent as JSON; write it as a map, such as {title: "{{title}}"}, or use "form"`)
	case t.Method == "" && (t.Body != nil || t.Form != nil):
		t.Method = http.MethodPost
	}
	t.Method = strings.ToUpper(cmp.Or(t.Method, http.MethodGet))
	if !prose.IsName(t.Method, "-") {
		d.Fail(n.Get("method").At, tree.JoinKey(path, "method"), "%q is not a method; write one such as GET, POST, PUT, PATCH or DELETE", t.Method)
	}
}

func (t *DeclaredTool) checkWidget(d *decoder, n *tree.Node, path string) {
	if t.Visibility != nil && len(t.Visibility) == 0 {
		d.Fail(n.Get("visibility").At, tree.JoinKey(path, "visibility"), `nobody could call it; list model, app or both, or write "hide: true"`)
	}
	switch {
	case t.Widget == "":
		d.refuseKeys(n, path, "widget", "csp")
	case isSpecial(t.Widget):
		d.markUnusable(n.Get("widget").At, tree.JoinKey(path, "widget"), "%q is not a file; name the HTML file itself", n.Get("widget").Text)
	default:
		if _, err := d.readInput(t.Widget); err != nil {
			d.markUnusable(n.Get("widget").At, tree.JoinKey(path, "widget"), "cannot read %q: %v; create the file or correct the path", n.Get("widget").Text, err)
		}
	}
}

func (c *CSP) check(d *decoder, n *tree.Node, path string) {
	for k, origins := range map[string][]string{"connect": c.Connect, "resources": c.Resources, "frames": c.Frames} {
		for i, origin := range origins {
			origins[i] = strings.TrimSuffix(origin, "/")
			u, err := url.Parse(origins[i])
			isOrigin := err == nil && slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) &&
				origins[i] == u.Scheme+"://"+u.Host && prose.IsName(strings.TrimPrefix(u.Host, "*."), "-.:[]")
			if !isOrigin && len(d.scope.unusableReasons) == 0 {
				d.Fail(n.Get(k).ItemAt(i), tree.JoinKey(path, k), "this is not an origin; write one such as https://api.example.com or https://*.example.com")
			}
		}
	}
}
