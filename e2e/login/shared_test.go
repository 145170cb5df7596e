package login

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// A team is a rig with a shared maitre. One provider guards both it and the server.
type team struct {
	*rig
	base string
}

func newTeam(t *testing.T) *team {
	r, address := newRig(t, ""), fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	r.configure(fmt.Sprintf("auth: {issuer: %q}\nhttp: {public_url: %q}", r.provider.Issuer, "http://"+address), "include: [whoami, write]")
	testenv.Start(t, r.command("serve", "--http", address))
	return &team{r, "http://" + address}
}

func (m *team) connect(user string, options rawclient.Options) *rawclient.Client {
	options.Header = http.Header{"Authorization": {"Bearer " + m.provider.Token(m, user, m.base+"/mcp")}}
	c := rawclient.HTTP(m.base+"/mcp", options)
	m.Cleanup(c.Close)
	c.Open()
	return c
}

// newBrowser stops at each redirect.
func newBrowser() *http.Client {
	jar, _ := cookiejar.New(nil) // it never fails
	return &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// open signs in to maitre at a link. It returns where maitre then sends the browser, or else what it shows.
func (m *team) open(browser *http.Client, link, user string) string {
	response, err := browser.PostForm(link, url.Values{"with": {"provider"}})
	if shown := testenv.ReadBody(m, response, err); response.StatusCode != http.StatusSeeOther {
		return shown
	}
	response, shown := fetch(m, browser, m.provider.SignIn(m, response.Header.Get("Location"), user))
	if response.StatusCode != http.StatusSeeOther {
		return shown
	}
	return response.Header.Get("Location")
}

func (m *team) logInAt(link, user string) {
	browser := newBrowser()
	_, shown := fetch(m, browser, m.provider.SignIn(m, m.open(browser, link, user), user))
	m.contains(shown, "Logged in to notes")
}

func (m *team) linkIn(reply rpc.Message) string {
	m.Helper()
	link := regexp.MustCompile(`http://\S+/login/notes\S+`).FindString(reply.Text())
	if link == "" {
		m.Fatalf("no link in %s", reply.Raw)
	}
	return link
}

func TestEachUserHasTheirOwnLogin(t *testing.T) {
	m := newTeam(t)
	m.logIn("alice", false) // as whoever runs maitre, which must serve no user
	alice, bob := m.connect("alice", rawclient.Options{Revision: rpc.Nov2025}), m.connect("bob", rawclient.Options{Revision: rpc.Modern})
	m.eventually("a login is offered", func() bool { return alice.Request("tools/list", "{}").Result.Contains("notes-login") })
	link := m.linkIn(alice.CallTool("notes-login", "{}"))

	// Alice passes on her link, and then the provider's page that it led her to.
	m.contains(m.open(newBrowser(), link, "bob"), "made for another user")
	_, shown := fetch(t, newBrowser(), m.provider.SignIn(t, m.open(newBrowser(), link, "alice"), "bob"))
	m.contains(shown, "begun elsewhere")
	m.linkIn(alice.CallTool("notes-whoami", "{}"))

	m.logInAt(link, "alice")
	m.answers(alice, "notes-whoami", "alice")
	m.logInAt(m.linkIn(bob.CallTool("notes-whoami", "{}")), "bob")
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { m.answers(alice, "notes-whoami", "alice") })
		calls.Go(func() { m.answers(bob, "notes-whoami", "bob") })
	}
	calls.Wait()

	m.run(true, "login", "notes", "--logout", "--user", "bob")
	m.eventually("bob is asked again", func() bool { return strings.Contains(bob.CallTool("notes-whoami", "{}").Text(), "/login/notes") })
	m.answers(alice, "notes-whoami", "alice")
}

func TestLoginByElicitation(t *testing.T) {
	m := newTeam(t)
	for user, revision := range map[string]string{"alice": rpc.Nov2025, "bob": rpc.Modern} {
		links := make(chan string, 1)
		c := m.connect(user, rawclient.Options{Revision: revision, Capabilities: `{"elicitation":{"url":{}}}`, Answer: func(_ string, params rpc.JSON) rpc.JSON {
			links <- params.Get("url").Text()
			return `{"action":"accept"}`
		}})
		m.eventually("a login is offered", func() bool { return c.Request("tools/list", "{}").Result.Contains("notes-login") })
		for _, call := range [][2]string{{"notes-login", "The user is logged in to notes, and its tools are offered now."}, {"notes-write", user}} {
			done := make(chan struct{})
			go func() { defer close(done); m.answers(c, call[0], call[1]) }()
			select {
			case link := <-links:
				m.logInAt(link, user)
			case <-done:
				t.Fatalf("%s was not asked to log in for %s", user, call[0])
			}
			<-done
		}
	}
}

func TestLoginWithAPIKey(t *testing.T) {
	m := newTeam(t)
	key := rpc.JSON(m.run(true, "keys", "create", "robot", "--json")).Get("key").Text()
	c := rawclient.HTTP(m.base+"/mcp", rawclient.Options{Revision: rpc.Modern, Header: http.Header{"Authorization": {"Bearer " + key}}})
	t.Cleanup(c.Close)
	m.eventually("a login is offered", func() bool { return c.Request("tools/list", "{}").Result.Contains("notes-login") })
	link, browser := m.linkIn(c.CallTool("notes-login", "{}")), newBrowser()

	response, err := browser.PostForm(link, url.Values{"key": {"mistaken"}})
	m.contains(testenv.ReadBody(t, response, err), "That key is refused")
	foreign, _ := http.NewRequest(http.MethodPost, link, strings.NewReader("key="+url.QueryEscape(key)))
	foreign.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"cross-site"}}
	response, err = browser.Do(foreign)
	m.contains(testenv.ReadBody(t, response, err), "cross-origin")

	response, err = browser.PostForm(link, url.Values{"key": {key}})
	testenv.ReadBody(t, response, err)
	_, shown := fetch(t, browser, m.provider.SignIn(t, response.Header.Get("Location"), "bob"))
	m.contains(shown, "Logged in to notes")
	m.answers(c, "notes-whoami", "bob")
}
