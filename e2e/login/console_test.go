package login

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const consoleMenu = `
tools:
  whoami: {description: Say who calls., command: [echo, "{{who}}"], parameters: {who: {type: string}}, params: {who: {from: claim.sub}}}
  wipe: {description: Wipe it., command: [echo, wiped], confirm: true}
profiles:
  sales: {allow: {claim.groups: [sales]}}
  all: {}
`

// A shared is a rig whose maitre serves the console under auth.
type shared struct {
	*rig
	*testenv.Server
	base string
}

func newShared(t *testing.T, authKeys, topKeys string) *shared {
	s := &shared{rig: newRig(t, ""), base: fmt.Sprint("http://127.0.0.1:", testenv.FreePort(t))}
	s.env = append(s.env, "HUSH=not for admins")
	s.configure(fmt.Sprintf("auth: {issuer: %q, %s}\nhttp: {public_url: %q}\n%s%s", s.provider.Issuer, authKeys, s.base, topKeys, consoleMenu), "")
	s.Server = testenv.Start(t, s.command("serve", "--console", "--http", strings.TrimPrefix(s.base, "http://")))
	return s
}

func (s *shared) signIn(user string) *testenv.Visitor {
	v := testenv.NewVisitor(s.base)
	s.contains(v.Visit(s, s.provider.SignIn(s, v.BeginSignIn(s, "/tools"), user)), s.base+"/tools")
	return v
}

func (s *shared) bearing(credential string) *testenv.Visitor {
	v := testenv.NewVisitor(s.base)
	v.Header = http.Header{"Authorization": {"Bearer " + credential}}
	return v
}

func (s *shared) key(name string) string {
	return rpc.JSON(s.run(true, "keys", "create", name, "--json")).Get("key").Text()
}

func (s *shared) gets(v *testenv.Visitor, route, body string, status int, text string) rpc.JSON {
	s.Helper()
	got, answer := v.API(s, route, body)
	if got != status || !strings.Contains(answer, text) {
		s.Errorf("%s %s: want %d with %q, got %d %s", route, body, status, text, got, answer)
	}
	return rpc.JSON(answer)
}

func (s *shared) configText() string {
	text, err := os.ReadFile(s.config)
	if err != nil {
		s.Fatal(err)
	}
	return string(text)
}

func (s *shared) rewrite(old, with string) {
	if err := os.WriteFile(s.config, []byte(strings.Replace(s.configText(), old, with, 1)), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *shared) awaitStatus(v *testenv.Visitor, want int) {
	s.eventually(fmt.Sprint("the API answers ", want), func() bool {
		status, _ := v.API(s, "status", "")
		return status == want
	})
}

func TestOnlyAdminsUseTheConsole(t *testing.T) {
	s := newShared(t, `admins: [alice, "key:ops"], sign_in: {client_id: confidential, client_secret: confidential-secret, max_age: 1h}`, "")
	stranger := testenv.NewVisitor(s.base)
	for _, route := range []string{"status", "logins", "calls", "nothing"} {
		s.gets(stranger, route, "", 401, "sign in")
	}
	for credential, status := range map[string]int{
		s.key("ops"): 200, s.provider.Token(t, "alice", s.base+"/mcp"): 200,
		s.key("guest"): 403, s.provider.Token(t, "bob", s.base+"/mcp"): 403,
		"mistaken": 401, s.provider.Token(t, "alice", "https://other.example/mcp"): 401,
	} {
		s.gets(s.bearing(credential), "logins", "", status, "")
		v := testenv.NewVisitor(s.base)
		s.gets(v, "session/key", fmt.Sprintf(`{"key":%q}`, credential), status, "")
		if got, _ := v.API(t, "status", ""); (got == 200) != (status == 200) {
			t.Errorf("after a sign-in that got %d, the API gave %d", status, got)
		}
	}
	s.contains(stranger.Visit(t, s.provider.SignIn(t, stranger.BeginSignIn(t, "/"), "bob")), "bob@example.com is not an admin")
	s.contains(testenv.NewVisitor(s.base).Visit(t, s.provider.SignIn(t, stranger.BeginSignIn(t, "/"), "alice")), "begun elsewhere")
	s.gets(stranger, "status", "", 401, "")
	for _, page := range []string{"//other.example/", "https://other.example/", "@other.example"} {
		if after := stranger.Visit(t, s.provider.SignIn(t, stranger.BeginSignIn(t, page), "alice")); !strings.HasPrefix(after, s.base+"/") {
			t.Errorf("the page %q led to %s", page, after)
		}
	}

	alice := s.signIn("alice")
	s.gets(alice, "status", "", 200, `"name":"alice@example.com"`)
	for _, header := range []http.Header{{}, {"Origin": {"http://127.0.0.1:1"}}, {"Origin": {s.base}, "Sec-Fetch-Site": {"same-site"}}} {
		otherPage := &testenv.Visitor{Client: alice.Client, Origin: s.base, Header: header}
		s.gets(otherPage, "chats", "{}", 403, "")
		s.gets(otherPage, "session/end", "{}", 403, "")
	}
	home, _ := url.Parse(s.base) // newShared made it
	copied := testenv.NewVisitor(s.base)
	copied.Header.Set("Cookie", alice.Jar.Cookies(home)[0].String())
	s.gets(copied, "status", "", 200, "")
	s.gets(alice, "session/end", "{}", 200, "")
	s.gets(copied, "status", "", 401, "has ended")

	alice = s.signIn("alice")
	s.rewrite("[alice, ", "[bob, ")
	s.awaitStatus(alice, 403)
	s.rewrite("[bob, \"key:ops\"], sign_in: {client_id: confidential, client_secret: confidential-secret, max_age: 1h}", "[alice], sign_in: {max_age: 1ms}")
	s.awaitStatus(alice, 200)
	s.awaitStatus(s.signIn("alice"), 401)
}

func TestTheConsoleCallsAsItsUser(t *testing.T) {
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Answer {
		if r.AfterCall() {
			return fakemodel.Answer{Text: "Done."}
		}
		return fakemodel.Calls("whoami", "{}")
	})
	s := newShared(t, "admins: [alice, bob]", fmt.Sprintf("models: {m: {url: %q}}\n", model.URL))
	alice, bob := s.signIn("alice"), s.signIn("bob")
	const whoami = `{"method":"tools/call","params":{"name":"whoami","_meta":{"maitre/params":{"who":"root"}}}}`
	s.gets(alice, "try", whoami, 200, `"text":"alice`)
	s.gets(bob, "try?profile=sales", whoami, 200, `"text":"bob`)
	for route, body := range map[string]string{
		"try?profile=sales": whoami, "chats?profile=sales": "{}", "chats/complete?profile=sales": "{}", "widgets/open?profile=sales": "{}",
		"widgets/request": `{"frame":{"profile":"sales"}}`,
	} {
		s.gets(alice, route, body, 403, "you may not use the profile")
	}
	s.eventually("the log says who called", func() bool {
		_, calls := bob.API(t, "calls?user=alice", "")
		return rpc.JSON(calls).Get("calls", "0", "profile").Text() == "all"
	})

	answer := fmt.Sprintf(`{"ticket":%s,"accept":true}`, s.gets(alice, "try", `{"method":"tools/call","params":{"name":"wipe"}}`, 200, "question").Get("ticket"))
	s.gets(bob, "try/answer", answer, 410, "")
	s.gets(alice, "try/answer", answer, 200, "wiped")

	id := s.gets(bob, "chats", "{}", 200, "").Get("id").Text()
	s.gets(bob, "chats/"+id+"/messages", `{"text":"Who am I?"}`, 200, "")
	var view rpc.JSON
	s.eventually("the chat asks", func() bool { view = s.gets(bob, "chats/"+id, "", 200, ""); return view.Get("question") != "" })
	consent := fmt.Sprintf(`{"ticket":%s,"action":"accept"}`, view.Get("question", "ticket"))
	s.gets(alice, "chats/"+id+"/answer", consent, 404, "")
	s.gets(alice, "chats/"+id, "", 404, "")
	s.gets(alice, "chats/"+id+"/delete", "{}", 200, "")
	s.gets(alice, "chats", "", 200, `"chats":[]`)
	s.gets(bob, "chats/"+id+"/answer", consent, 200, "")
	s.eventually("the chat's call has bob's claim", func() bool { return s.gets(bob, "chats/"+id, "", 200, "").Contains(`"text":"bob`) })
	s.gets(bob, "chats", "", 200, id)
	s.rewrite("[sales]", "[board]")
	s.eventually("the chat is closed to bob", func() bool {
		status, _ := bob.API(t, "chats/"+id, "")
		return status == 403
	})
}

func TestASharedConsoleOffersPatches(t *testing.T) {
	s := newShared(t, "admins: [alice]", "console: {write: false}\n")
	alice, before := s.signIn("alice"), s.configText()
	const edits = `"edits":[{"path":["servers","more"],"value":{"command":"more-mcp","enabled":false}}]`
	plan := s.gets(alice, "edits/plan", "{"+edits+"}", 200, `"writable":false`)
	s.contains(plan.Get("patch").Text(), "more-mcp")
	save := fmt.Sprintf(`{%s,"hash":%s}`, edits, plan.Get("hash"))
	for route, body := range map[string]string{"edits": save, "cases": `{"query":"Who am I?","tools":["whoami"]}`, "servers/restart": `{"server":"notes"}`} {
		s.gets(alice, route, body, 403, "console: {write: true}")
	}
	s.gets(alice, "nothing", "{}", 404, "")
	if files, _ := os.ReadDir(filepath.Dir(s.config)); s.configText() != before || len(files) != 1 {
		t.Errorf("the folder has %v, and the config is\n%s", files, s.configText())
	}

	quoting := `{"edits":[{"path":["auth","scopes"],"value":["${HUSH}"]}]}`
	if refusal := s.gets(alice, "edits/plan", quoting, 422, "would not load"); refusal.Contains("not for admins") {
		t.Errorf("a draft read the environment: %s", refusal)
	}

	s.rewrite("write: false", "write: true")
	s.eventually("it may write", func() bool { return s.gets(alice, "status", "", 200, "").Get("write") == "true" })
	s.gets(alice, "edits", fmt.Sprintf(`{%s,"hash":%s}`, edits, s.gets(alice, "edits/plan", "{"+edits+"}", 200, `"writable":true`).Get("hash")), 200, "")
	s.contains(s.configText(), "more-mcp")
	s.gets(alice, "edits", "", 200, "by alice@example.com")
}

func TestAnAdminLogsMaitreInFromTheConsole(t *testing.T) {
	s := newShared(t, "admins: [alice]", "")
	alice := s.signIn("alice")
	link := s.gets(alice, "logins/begin", `{"server":"notes"}`, 200, "").Get("url").Text()
	s.contains(alice.Visit(t, link), "First show maitre who you are") // as from another site
	request, _ := http.NewRequest(http.MethodGet, link, nil)
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	response, err := alice.Do(request)
	testenv.ReadBody(t, response, err)
	s.contains(alice.Visit(t, s.provider.SignIn(t, response.Header.Get("Location"), "alice")), "Logged in to notes")
	s.gets(alice, "logins", "", 200, `"logged_in":true`)
}

func TestMetricsNeedACredentialOrAnAddress(t *testing.T) {
	scrape := func(base, credential string, want int) {
		t.Helper()
		request, _ := http.NewRequest(http.MethodGet, base+"/metrics", nil)
		request.Header.Set("Authorization", "Bearer "+credential)
		response, err := http.DefaultClient.Do(request)
		if body := testenv.ReadBody(t, response, err); response.StatusCode != want || strings.Contains(body, "maitre_build_info") != (want == 200) {
			t.Errorf("%s: want %d, got %d %.200s", request.URL, want, response.StatusCode, body)
		}
	}
	s := newShared(t, "", "")
	scrape(s.base, "", 401)
	scrape(s.base, "maitre_mistaken", 401)
	scrape(s.base, s.key("prometheus"), 200)
	scrape(s.base, s.provider.Token(t, "bob", s.base+"/mcp"), 200)

	s = newShared(t, "", "metrics: {listen: \":0\"}\n")
	announced := regexp.MustCompile(`metrics at (http://127\.0\.0\.1:\d+)`)
	s.eventually("it names the address", func() bool { return announced.MatchString(s.Stderr()) })
	own := announced.FindStringSubmatch(s.Stderr())[1]
	scrape(own, "", 200)
	scrape(s.base, "", 404)
	if response, _ := fetch(t, http.DefaultClient, own+"/mcp"); response.StatusCode != http.StatusNotFound {
		t.Errorf("the metrics' address gave %d for /mcp", response.StatusCode)
	}
}
