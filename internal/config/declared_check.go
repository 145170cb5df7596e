package config

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func (t *DeclaredTool) check(d *decoder, n *node, path string) {
	switch {
	case !isName(t.Key, "_-"):
		d.fail(n.keyAt, path, "clients refuse a tool named %q; use letters, digits, _ and -", t.Key)
	case strings.TrimSpace(t.Description) == "":
		d.fail(n.keyAt, path, `a tool needs a description, or no model will know when to call it; add "description"`)
	}
	declared := d.declaredParameters(n, path)
	for _, k := range []string{"command", "args", "stdin", "env", "url", "query", "headers", "body", "form"} {
		d.checkPlaceholders(n.get(k), below(path, k), declared)
	}
	for i, name := range t.Verbatim {
		d.checkDeclared(n.get("verbatim").itemAt(i), below(path, "verbatim"), name, declared)
	}
	if !n.get("output").get("type").isScalar() {
		d.checkParameters(n.get("output"), below(path, "output"))
	}
	switch {
	case len(t.Command) > 0 && t.URL != "":
		d.fail(n.get("url").keyAt, path, `both "command" and "url" are set; keep one`)
	case len(t.Command) > 0:
		d.refuseKeys(n, path, "url", "method", "query", "headers", "body", "form")
		t.checkCommand(d, n, path)
	case n.get("url").isSet():
		d.refuseKeys(n, path, "command", "args", "stdin", "env", "pass_env", "cwd", "verbatim")
		t.checkRequest(d, n, path)
	default:
		d.fail(n.keyAt, path, `nothing says what this tool does; add "command: [PROGRAM, ARGUMENT]" or "url"`)
	}
	t.checkWidget(d, n, path)
}

// declaredParameters returns the names that a tool or a prompt declares.
func (d *decoder) declaredParameters(n *node, path string) (names []string) {
	path = below(path, "parameters")
	for _, p := range d.checkParameters(n.get("parameters"), path) {
		names = append(names, p.key)
		// Ignored as unknown keywords, these would leave the model to set what was meant to be hidden.
		for _, k := range []string{"value", "from", "hide"} {
			if rule := p.get(k); rule != nil {
				d.fail(rule.keyAt, below(path, p.key), `%q is not JSON Schema; beside a tool's "parameters", write "params: {%s: {%[1]s: …}}"`, k, p.key)
			}
		}
		if required := p.get("required"); required.is(boolKind) {
			d.fail(required.keyAt, below(path, p.key), `remove "required": a parameter is required unless it has a default, which may be null`)
		}
	}
	return names
}

func (d *decoder) checkPlaceholders(n *node, path string, declared []string) {
	for _, name := range ParseTemplate(n.scalar()).Params() {
		d.checkDeclared(n.at, path, name, declared)
	}
	for _, item := range n.children() {
		if strings.Contains(item.key, "{{") {
			d.fail(item.keyAt, path, `a placeholder can only be a value, and needs quotes: "{{name}}"`)
		}
		d.checkPlaceholders(item, path, declared)
	}
}

func (d *decoder) checkDeclared(at Position, path, name string, declared []string) {
	if slices.Contains(declared, name) {
		return
	}
	fix := didYouMean(name, declared, `declare it under "parameters", or write {{{{ for a literal {{`)
	d.fail(at, path, "there is no parameter %q; %s", name, fix)
}

func (d *decoder) refuseKeys(n *node, path, needed string, keys ...string) {
	for _, k := range keys {
		if unused := n.get(k); unused.isSet() {
			d.fail(unused.keyAt, path, "%q has no effect without %q; remove it", k, needed)
		}
	}
}

func (t *DeclaredTool) checkCommand(d *decoder, n *node, path string) {
	t.Command, t.Args = append(t.Command, t.Args...), nil
	at := func(i int) Position {
		if listed := max(1, len(n.get("command").items)); i >= listed {
			return n.get("args").itemAt(i - listed)
		}
		return n.get("command").itemAt(i)
	}
	if hasPlaceholder(t.Command[0]) {
		d.fail(at(0), below(path, "command"), "a caller cannot choose the program; name it, and give placeholders as its arguments")
	}
	input := t.Stdin.Text()
	if i, program, fix := findScript(t.Command, hasPlaceholder(input)); program != "" {
		d.fail(at(i), below(path, "command"), "%s would run a placeholder's value as code; %s", program, fix)
	}
	if hasPlaceholder(input) && strings.HasPrefix(strings.TrimSpace(input), `{"`) {
		d.fail(n.get("stdin").at, below(path, "stdin"), "a value could break out of JSON that is written as text; write it as a map, without the quotes around it")
	}
	if hasPlaceholder(t.Cwd) {
		d.fail(n.get("cwd").at, below(path, "cwd"), "a caller cannot choose the folder; give the path as an argument")
	}
	t.Cwd = cmp.Or(t.Cwd, d.dir)
	t.Command[0] = commandPath(ParseTemplate(t.Command[0]).Head(), d.dir, t.Cwd)
	// What comes from outside the file has no placeholders, whatever it looks like.
	env := d.outerEnv(t.PassEnv)
	for name, value := range env {
		env[name] = Template{{Text: value}}.String()
	}
	maps.Copy(env, t.Env)
	t.Env = env
	d.checkEnvNames(n.get("env"), below(path, "env"))
}

func (t *DeclaredTool) checkRequest(d *decoder, n *node, path string) {
	t.URL = strings.TrimSpace(t.URL)
	head := ParseTemplate(t.URL).Head()
	_, afterScheme, _ := strings.Cut(head, "://")
	switch {
	case len(d.scope.obstacles) > 0:
	case hasPlaceholder(t.URL) && !strings.ContainsAny(afterScheme, "/?"):
		d.fail(n.get("url").at, below(path, "url"), "a caller cannot choose the host; put placeholders after it and a slash, as in https://example.com/{{name}}")
	default:
		d.checkURL(strings.TrimSpace(head), n.get("url"), below(path, "url"), exampleURL)
	}
	d.checkHeaders(t.Headers, n.get("headers"), below(path, "headers"))
	for _, header := range n.get("headers").children() {
		if strings.EqualFold(header.key, "Host") && hasPlaceholder(header.text) {
			d.fail(header.at, below(path, "headers"), "a caller cannot choose the host; write it out")
		}
	}
	switch {
	case t.Body != nil && t.Form != nil:
		d.fail(n.get("form").keyAt, path, `both "body" and "form" are set; keep one`)
	case t.Body.IsString() && ParseTemplate(t.Body.Text()).Whole() == "":
		d.fail(n.get("body").at, below(path, "body"), `a body is sent as JSON; write it as a map, such as {title: "{{title}}"}, or use "form"`)
	case t.Method == "" && (t.Body != nil || t.Form != nil):
		t.Method = http.MethodPost
	}
	if t.Method = strings.ToUpper(cmp.Or(t.Method, http.MethodGet)); !isName(t.Method, "-") {
		d.fail(n.get("method").at, below(path, "method"), "%q is not a method; write one such as GET, POST, PUT, PATCH or DELETE", t.Method)
	}
}

func (t *DeclaredTool) checkWidget(d *decoder, n *node, path string) {
	if t.Visibility != nil && len(t.Visibility) == 0 {
		d.fail(n.get("visibility").at, below(path, "visibility"), `nobody could call it; list model, app or both, or write "hide: true"`)
	}
	switch {
	case t.Widget == "":
		d.refuseKeys(n, path, "widget", "csp")
	case isSpecial(t.Widget):
		d.obstacle(n.get("widget").at, below(path, "widget"), "%q is not a file; name the HTML file itself", n.get("widget").text)
	default:
		if _, err := d.readInput(t.Widget); err != nil {
			d.obstacle(n.get("widget").at, below(path, "widget"), "cannot read %q: %v; create the file or correct the path", n.get("widget").text, err)
		}
	}
}

func (c *CSP) check(d *decoder, n *node, path string) {
	for k, origins := range map[string][]string{"connect": c.Connect, "resources": c.Resources, "frames": c.Frames} {
		for i, origin := range origins {
			origins[i] = strings.TrimSuffix(origin, "/")
			u, err := url.Parse(origins[i])
			isOrigin := err == nil && slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) &&
				origins[i] == u.Scheme+"://"+u.Host && isName(strings.TrimPrefix(u.Host, "*."), "-.:[]")
			if !isOrigin && len(d.scope.obstacles) == 0 {
				d.fail(n.get(k).itemAt(i), below(path, k), "this is not an origin; write one such as https://api.example.com or https://*.example.com")
			}
		}
	}
}
