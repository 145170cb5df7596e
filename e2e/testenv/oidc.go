package testenv

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

var issuerLine = regexp.MustCompile(`Issuer: (\S+)\n`)

// An OIDC is a running oidc-provider. e2e/peers/oidc_provider.js lists its users and clients.
type OIDC struct {
	*Server
	Issuer string
}

// StartOIDC starts a provider on a free port, until the test ends.
func StartOIDC(t testing.TB) *OIDC {
	t.Helper()
	installed(t, "e2e", "peers", "node_modules", "oidc-provider")
	p := &OIDC{Server: Launch(t, exec.Command(Node(t), Peer("oidc_provider.js")))}
	p.Await(t, "print its URL", func() bool { return issuerLine.MatchString(p.Stderr()) })
	p.Issuer = issuerLine.FindStringSubmatch(p.Stderr())[1]
	return p
}

// Token returns an access token of alice or bob for a resource, with the scope mcp.
func (p *OIDC) Token(t testing.TB, user, resource string) string {
	t.Helper()
	return p.TokenFor(t, user, resource, time.Hour)
}

// TokenFor is Token with a life of its own, in whole seconds. A negative one has expired.
func (p *OIDC) TokenFor(t testing.TB, user, resource string, life time.Duration) string {
	t.Helper()
	return p.control(t, "token", url.Values{"user": {user}, "resource": {resource}, "ttl": {strconv.Itoa(int(life.Seconds()))}})
}

// Rotate has the provider sign with a new key, and withdraw its old ones if drop is set.
func (p *OIDC) Rotate(t testing.TB, drop bool) {
	t.Helper()
	query := url.Values{}
	if drop {
		query.Set("drop", "1")
	}
	p.control(t, "rotate", query)
}

// Count returns how often a path such as "/jwks" was asked for, or a grant such as "refresh_token" was given.
func (p *OIDC) Count(t testing.TB, what string) int {
	t.Helper()
	var counts map[string]int
	if err := json.Unmarshal([]byte(p.control(t, "counts", nil)), &counts); err != nil {
		t.Fatal(err)
	}
	return counts[what]
}

func (p *OIDC) control(t testing.TB, name string, query url.Values) string {
	t.Helper()
	response, err := http.PostForm(p.Issuer+"/test/"+name+"?"+query.Encode(), nil)
	body := ReadBody(t, response, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the provider's /test/%s: %s", name, body)
	}
	return body
}

// SignIn does what a user's browser would at an authorization URL. It returns
// the URL that the provider then redirects to, without visiting it.
func (p *OIDC) SignIn(t testing.TB, authorizationURL, user string) string {
	t.Helper()
	jar, _ := cookiejar.New(nil) // it never fails
	browser := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(next.URL.String(), p.Issuer+"/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := browser.Get(authorizationURL)
	body := ReadBody(t, response, err)
	if response.StatusCode == http.StatusOK {
		response, err = browser.PostForm(response.Request.URL.String(), url.Values{"login": {user}})
		body = ReadBody(t, response, err)
	}
	if response.Header.Get("Location") == "" {
		t.Fatalf("signing in as %s: %s: %s", user, response.Status, body)
	}
	return response.Header.Get("Location")
}
