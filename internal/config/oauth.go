package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// OAuth says how maitre logs in to a server. Most servers need none of it.
type OAuth struct {
	Enabled           bool     `key:"enabled" default:"true" doc:"Whether to log in when the server asks for it."`
	Grant             string   `key:"grant" default:"authorization_code" enum:"authorization_code,client_credentials" doc:"Whether a person logs in with a browser, or maitre does as a machine."`
	Issuer            string   `key:"issuer" expand:"true" doc:"The only authorization server to use. It may be on a private network. By default, the first that the server names."`
	ClientID          string   `key:"client_id" expand:"true" doc:"A client that is registered there already."`
	ClientSecret      string   `key:"client_secret" expand:"true" doc:"That client's secret, if it has one."`
	PrivateKeyFile    string   `key:"private_key_file" expand:"true" form:"path" doc:"That client's private key as PEM (RSA, ECDSA or Ed25519), in place of a secret."`
	ClientMetadataURL string   `key:"client_metadata_url" expand:"true" doc:"The HTTPS address of a client ID metadata document, for providers that take one."`
	Scopes            []string `key:"scopes" expand:"true" doc:"The scopes to ask for at first; by default, those that the server names."`
	RedirectURL       string   `key:"redirect_url" expand:"true" doc:"The loopback address that the browser returns to; by default http://127.0.0.1:PORT/callback, on a free port."`
}

// Values of grant.
const (
	GrantCode    = "authorization_code"
	GrantMachine = "client_credentials"
)

// Logins says how the tokens of logins are kept.
type Logins struct {
	Key string `key:"key" expand:"true" doc:"A random text of 32 characters or more that encrypts them. Replicas need the same one. By default $MAITRE_LOGIN_KEY, else a key that maitre makes and keeps in the system's keyring or a file."`
}

func (l Logins) secrets() (list secrets) {
	list.add(l.Key)
	return list
}

// MinLoginKey is the least length of a key that the user gives.
const MinLoginKey = 32

// TakesLogin reports whether maitre may log in to the server: it is remote, and has no credentials of its own.
func (s *Server) TakesLogin() bool {
	return s.URL != "" && s.OAuth.Enabled && s.Unusable == nil && !s.hasCredentials()
}

func (s *Server) hasCredentials() bool {
	for _, headers := range []map[string]string{s.Headers, s.ClaimHeaders} {
		for name := range headers {
			if strings.EqualFold(name, "Authorization") {
				return true
			}
		}
	}
	u, err := url.Parse(s.URL)
	return err == nil && u.User != nil
}

func (s *Server) checkOAuth(d *decoder, n *node, path string) {
	switch {
	case len(n.children()) == 0 || !s.OAuth.Enabled:
	case s.Command != "" || s.Catalog != "":
		d.warn(n.keyAt, path, `"oauth" has no effect without "url"; a program takes its credentials from "env"`)
	case s.hasCredentials():
		d.warn(n.keyAt, path, `"oauth" has no effect beside an Authorization header or a password in the url; remove one of them`)
	}
}

func (o *OAuth) check(d *decoder, n *node, path string) {
	if o.Scopes != nil {
		o.Scopes = strings.Fields(strings.Join(o.Scopes, " "))
	}
	if o.ClientSecret != "" {
		d.scope.secrets.addNamed("client_secret", o.ClientSecret)
	}
	has := func(key string) bool { return n.get(key).scalar() != "" }
	switch proven := has("client_secret") || has("private_key_file"); {
	case has("client_secret") && has("private_key_file"):
		d.fail(n.keyAt, path, `both "client_secret" and "private_key_file" are set; keep one`)
	case proven && !has("client_id"):
		d.fail(n.keyAt, path, `a secret or key belongs to a client; add "client_id"`)
	case o.Grant == GrantMachine && !proven:
		d.fail(n.keyAt, path, `a machine must prove who it is; add "client_id", with "client_secret" or "private_key_file"`)
	}
	checkURL := func(key, text, want string, fits func(*url.URL) bool) {
		if u, err := url.Parse(text); text != "" && (err != nil || u.Host == "" || u.Fragment != "" || !fits(u)) {
			d.faultOrObstacle(n.get(key), below(path, key), "this is not "+want)
		}
	}
	checkURL("issuer", o.Issuer, "an issuer's URL; write one such as https://id.example.com", func(u *url.URL) bool {
		return (u.Scheme == "https" || u.Scheme == "http") && u.RawQuery == ""
	})
	checkURL("client_metadata_url", o.ClientMetadataURL, "an HTTPS URL with a path; write one such as https://example.com/client.json", func(u *url.URL) bool {
		return u.Scheme == "https" && len(u.Path) > 1
	})
	checkURL("redirect_url", o.RedirectURL, "a loopback URL with a port; write one such as http://127.0.0.1:8976/callback", func(u *url.URL) bool {
		ip, _ := netip.ParseAddr(u.Hostname())
		return u.Scheme == "http" && u.Port() != "" && (ip.IsLoopback() || u.Hostname() == "localhost")
	})
}

// translateOAuth respells the OAuth settings of Claude Code and Gemini CLI.
func (t *translator) translateOAuth(server *node, path string) {
	n := server.get("oauth")
	if _, isSwitch := n.truth(); isSwitch {
		enabled := server.take("oauth")
		server.ensure("oauth", mapKind).set("enabled", enabled)
	}
	if !n.is(mapKind) {
		return
	}
	for _, pair := range [][2]string{{"clientId", "client_id"}, {"clientSecret", "client_secret"}, {"redirectUri", "redirect_url"}} {
		n.set(pair[1], n.take(pair[0]))
	}
	if port := n.take("callbackPort"); port.isSet() {
		n.set("redirect_url", port.derive(textKind, "http://localhost:"+port.scalar()+"/callback"))
	}
	if n.get("scopes").isScalar() {
		scopes := n.take("scopes")
		n.ensure("scopes", listKind).items = []*node{scopes.derive(textKind, scopes.scalar())}
	}
	for _, item := range slices.Clone(n.items) {
		if !hasKey[OAuth](item.key) {
			t.warn(n.take(item.key).keyAt, path, `%q is ignored; maitre asks the server how to log in`, "oauth."+item.key)
		}
	}
}
