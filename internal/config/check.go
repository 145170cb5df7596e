package config

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
)

// decodeServer gives a server its own scope of variables, so that one that is
// unset stops only this server, and its secrets are known as its own.
func (d *decoder) decodeServer(s *Server, n *node, path string) {
	d.scope, d.foreign = &scope{}, n.foreign
	if n.unusable != nil {
		d.scope.obstacles = append(d.scope.obstacles, n.unusable.String())
	}
	d.loadEnvFile(n.get("env_file"), below(path, "env_file"))
	d.decodeStruct(reflect.ValueOf(s).Elem(), n, path)
	s.Unusable = d.scope.unusable()
	if s.Catalog != "" && s.Enabled && !isSpecial(s.Catalog) {
		s.catalogContent = fingerprint(d.readInput(s.Catalog))
	}
	found := d.scope.secrets.completed(s)
	s.Secrets, s.live = found.texts, redact.Live(found.credentials...)
	d.scope, d.foreign = nil, false
}

func (s *Server) check(d *decoder, n *node, path string) {
	if strings.TrimSpace(s.Name) == "" {
		d.fail(n.keyAt, path, "a server needs a name; write one before the colon")
	}
	s.Command = strings.TrimSpace(s.Command)
	s.checkReach(d, n, path)
	d.checkHeaders(s.Headers, n.get("headers"), below(path, "headers"))
	s.checkClaimHeaders(d, n.get("headers"), below(path, "headers"))
	s.checkOAuth(d, n.get("oauth"), path)
	written := s.Env
	s.Env = d.outerEnv(s.PassEnv)
	maps.Copy(s.Env, written)
	d.checkEnvNames(n.get("env"), below(path, "env"))
	if !n.get("prefix").isSet() {
		s.Prefix = s.Name + "-"
	}
	if s.Cwd == "" {
		s.Cwd = d.dir
	}
	s.Command = commandPath(s.Command, d.dir, s.Cwd)
	s.checkRoots(d, n.get("roots"), below(path, "roots"))
	if s.MaxTimeout < s.Timeout && n.get("max_timeout").isSet() {
		if n.get("timeout").isSet() {
			d.fail(n.get("max_timeout").at, path, "max_timeout is below timeout; raise it, or lower timeout")
		}
		s.Timeout = s.MaxTimeout
	}
	s.MaxTimeout = max(s.MaxTimeout, s.Timeout)
}

// checkRoots keeps a program from starting with only missing folders as roots: it would fall back on its own.
func (s *Server) checkRoots(d *decoder, n *node, path string) {
	if s.Command == "" || len(s.Roots) == 0 || len(s.Roots) != len(n.children()) {
		return
	}
	for i, root := range s.Roots {
		u, err := url.Parse(root)
		if err != nil || u.Scheme != "file" || strings.HasPrefix(n.children()[i].text, "file:") || exists(u.Path) || exists(strings.TrimPrefix(u.Path, "/")) {
			return
		}
	}
	d.obstacle(n.at, path, "none of these folders exists; correct one, or write it as a file:// URI if only the server can see it")
}

// checkReach holds that there is exactly one way to reach the server.
func (s *Server) checkReach(d *decoder, n *node, path string) {
	ways := slices.DeleteFunc([]string{"command", "url", "catalog"}, func(way string) bool { return n.get(way).scalar() == "" })
	if len(ways) == 0 {
		fix := `add "command" for a program, or "url" for a remote server`
		for _, item := range n.items {
			if guess := closest(item.key, []string{"command", "url", "catalog"}); guess != "" && guess != item.key {
				fix = `did you mean "` + guess + `" for "` + below("", item.key) + `"?`
			}
		}
		d.fail(n.keyAt, path, "nothing says how to reach this server; %s", fix)
		return
	}
	way := n.get(ways[len(ways)-1])
	switch {
	case len(ways) > 1:
		d.fail(way.keyAt, path, "both %q and %q are set; keep one", ways[0], ways[1])
	case len(d.scope.obstacles) > 0:
	case s.Command+s.URL+s.Catalog == "":
		d.obstacle(way.at, below(path, way.key), "it comes out empty; give it, or its variables, a value")
	case s.URL != "":
		s.URL = strings.TrimSpace(s.URL)
		d.checkURL(s.URL, way, below(path, "url"), exampleURL)
	}
	for _, rule := range [][2]string{{"args", "command"}, {"headers", "url"}} {
		if unused := n.get(rule[0]); len(unused.children()) > 0 && way.key != rule[1] {
			d.warn(unused.keyAt, path, "%q has no effect without %q; remove it", rule[0], rule[1])
		}
	}
}

const exampleURL = "https://example.com/mcp"

// checkURL never shows the URL, which may hold a secret.
func (d *decoder) checkURL(text string, n *node, path, example string) {
	if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		d.faultOrObstacle(n, path, "this is not an HTTP URL; write one such as "+example)
	}
}

// faultOrObstacle blames the file for what it spells out, and only the server
// for what came from a variable or is another client's business.
func (d *decoder) faultOrObstacle(n *node, path, message string) {
	if d.foreign || strings.Contains(n.text, "${") {
		d.obstacle(n.at, path, "%s", message)
	} else {
		d.fail(n.at, path, "%s", message)
	}
}

// checkHeaders also trims the headers, and drops those that are empty.
func (d *decoder) checkHeaders(headers map[string]string, n *node, path string) {
	for _, header := range n.children() {
		value := strings.TrimSpace(headers[header.key])
		switch {
		case header.key == "" || strings.ContainsFunc(header.key, notInHeaderName):
			d.fail(header.keyAt, path, "this is not a header name; use letters, digits and hyphens")
		case strings.ContainsAny(value, "\r\n\x00"):
			d.faultOrObstacle(header, below(path, header.key), "a header cannot hold a line break; put it on one line")
		case value == "":
			delete(headers, header.key)
		default:
			headers[header.key] = value
		}
	}
}

func notInHeaderName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

func (d *decoder) checkEnvNames(n *node, path string) {
	for _, variable := range n.children() {
		if variable.key == "" || strings.ContainsAny(variable.key, "=\x00") {
			d.fail(variable.keyAt, path, `this is not a variable's name; write "NAME: value"`)
		}
	}
}

// outerEnv returns the variables that come from outside the file: pass_env, then env_file.
func (d *decoder) outerEnv(passed []string) map[string]string {
	env := map[string]string{}
	for _, name := range passed {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	maps.Copy(env, d.scope.fromFile)
	return env
}

// commandPath makes a relative path absolute, and leaves a bare name to be looked up on PATH.
func commandPath(command, dir, cwd string) string {
	firstWord, _, _ := strings.Cut(command, " ")
	inDir := absolute(dir, command)
	if filepath.IsAbs(command) || !strings.ContainsAny(firstWord, "/"+string(filepath.Separator)) {
		return command
	}
	// Other clients start a relative command from cwd.
	if inCwd := absolute(cwd, command); !exists(inDir) && exists(inCwd) {
		return inCwd
	}
	return inDir
}

func (p *Param) check(d *decoder, n *node, path string) {
	if p.Hide != nil && !*p.Hide && (p.Value != nil || p.From != "") {
		d.fail(n.get("hide").keyAt, path, `"value" and "from" always hide a parameter; remove "hide: false", or offer a default with "schema: {default: …}"`)
	}
	if within := n.get("within"); within.isSet() && len(p.Within) == 0 {
		d.fail(within.keyAt, path, `"within" lists no folder; name one, or remove it`)
	} else if slices.Contains(p.Within, "") {
		d.faultOrObstacle(within.children()[slices.Index(p.Within, "")], below(path, "within"), `a folder comes out empty; write "." for the config's own`)
	}
	from := n.get("from")
	if !from.isSet() {
		return
	}
	switch source, name, _ := strings.Cut(p.From, "."); {
	case p.Value != nil:
		d.fail(from.keyAt, path, `both "value" and "from" are set; keep one`)
	case name == "" || !slices.Contains([]string{"meta", "header", "claim"}, source):
		d.fail(from.at, below(path, "from"), "unknown source %q; write meta.KEY, header.NAME or claim.NAME", p.From)
	case source == "header" && strings.EqualFold(name, "Authorization"):
		d.fail(from.at, below(path, "from"), "a client's Authorization header is never passed to a server; use claim.NAME or another header")
	}
}

func (h *HTTP) check(d *decoder, n *node, path string) {
	h.checkPublicURL(d, n, path)
	for _, host := range h.AllowedHosts {
		if host == "" || strings.ContainsAny(host, "/ ") {
			d.fail(n.get("allowed_hosts").at, below(path, "allowed_hosts"), "%q is not a host; write one such as mcp.example.com or mcp.example.com:8443", host)
		}
	}
	for i, origin := range h.AllowedOrigins {
		h.AllowedOrigins[i] = strings.TrimSuffix(origin, "/")
		if _, host, _ := strings.Cut(h.AllowedOrigins[i], "://"); host == "" || strings.Contains(host, "/") {
			d.fail(n.get("allowed_origins").at, below(path, "allowed_origins"), "%q is not an origin; write one such as https://app.example.com", origin)
		}
	}
}
