package widget

import (
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var (
	goodSources = []string{"https://api.example.com", "https://*.example.com", "wss://a.example:8443/live/", "http://127.0.0.1:*", "cdn.example.com"}
	badSources  = []string{
		"", "*", "https://*", "https:", "data:", "'self'", "'unsafe-eval'", "https://a.example b.example", "https://a.example; connect-src *",
		"https://a.example,b", "https://a.example\r\nX: y", "javascript://a", "https://a.*.example", "https://user@a.example", "https://a.example:x", "https://\u212aa.example",
	}
)

func TestOnlyPlainSourcesPass(t *testing.T) {
	for _, source := range slices.Concat(goodSources, badSources) {
		if want := slices.Contains(goodSources, source); isSource(source) != want {
			t.Errorf("isSource(%q) is not %v", source, want)
		}
	}
}

func FuzzASourceStaysInItsDirective(f *testing.F) {
	for _, source := range slices.Concat(goodSources, badSources) {
		f.Add(source)
	}
	empty := Policy{}.header("http://console")
	f.Fuzz(func(t *testing.T, source string) {
		policy, _ := readPolicy(wire.EmptyObject.With("connectDomains", wire.Array(wire.String(source))))
		header := policy.header("http://console")
		for _, mark := range []string{";", ",", "'", "\n", "\r", "\t", " *;"} {
			if strings.Count(header, mark) != strings.Count(empty, mark) {
				t.Fatalf("%q gives %q", source, header)
			}
		}
		if len(strings.Fields(header)) != len(strings.Fields(empty))+len(policy.Connect) {
			t.Fatalf("%q gives %q", source, header)
		}
	})
}

func TestAPageTakesItsPolicyFromTheItemThenTheList(t *testing.T) {
	const listed = `{"_meta":{"ui":{"csp":{"connectDomains":["https://list.example"]},"prefersBorder":false,"permissions":{"camera":{}}}}}`
	for meta, want := range map[string]string{
		`{}`: "https://list.example",
		`{"ui":{"csp":{"connectDomains":["https://item.example"]}}}`:          "https://item.example",
		`{"openai/widgetCSP":{"connect_domains":["https://openai.example"]}}`: "https://openai.example",
		`{"ui":{"csp":{}}}`: "",
	} {
		result := `{"contents":[{"uri":"ui://other"},{"uri":"ui://a","mimeType":"text/html+skybridge","blob":"PHA+","_meta":` + meta + `}]}`
		page, err := Read("ui://a", wire.Value(result), wire.Value(listed))
		if err != nil {
			t.Fatal(err)
		}
		if strings.Join(page.Policy.Connect, " ") != want || page.HTML != "<p>" || !page.OpenAI || page.Border || len(page.Warnings) != 1 {
			t.Errorf("with %s: %+v", meta, page)
		}
	}
}

func TestWhatIsNoPageSaysWhy(t *testing.T) {
	for result, want := range map[string]string{
		`{"contents":[]}`: "no contents",
		`{"contents":[{"mimeType":"text/plain","text":""}]}`: `"text/plain"`,
		`{"contents":[{"mimeType":"text/html","blob":"!"}]}`: "base64",
	} {
		if _, err := Read("ui://a", wire.Value(result), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, not %q", result, err, want)
		}
	}
}

func newSandbox(t *testing.T, public string) *Sandbox {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return NewSandbox(listener, SandboxOptions{Public: public})
}

func TestTheProxyIsServedOnlyUnderThePolicyThatWasSigned(t *testing.T) {
	s := newSandbox(t, "https://widgets.example")
	get := func(target string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
		return w
	}
	narrow, _ := s.URL("https://console.example", Policy{Connect: []string{"https://api.example"}})
	header := get(narrow).Header().Get("Content-Security-Policy")
	for _, want := range []string{"default-src 'none';", "connect-src data: blob: https://api.example;", "frame-src 'none';", "frame-ancestors https://console.example"} {
		if !strings.Contains(header, want) {
			t.Errorf("%q lacks %q", header, want)
		}
	}
	wide, _ := s.URL("https://console.example", Policy{Connect: []string{"https://*.example"}})
	forged := wide[:strings.LastIndex(wide, ".")] + narrow[strings.LastIndex(narrow, "."):]
	if status := get(forged).Code; status != http.StatusNotFound {
		t.Errorf("a policy under another's signature gives %d", status)
	}
}

func TestTheSandboxNeedsAnOriginOfItsOwn(t *testing.T) {
	public, err := ParseOrigin("HTTPS://Console.example:443/")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Sandbox{newSandbox(t, public), newSandbox(t, "")} {
		if _, err := s.URL("https://console.example", Policy{}); err == nil || !strings.Contains(err.Error(), "--sandbox-url") {
			t.Errorf("with %q: %v", s.options.Public, err)
		}
	}
	proxied := NewSandbox(newSandbox(t, "").listener, SandboxOptions{Proxied: "http://team.example"})
	if _, err := proxied.URL("http://team.example", Policy{}); err == nil || !strings.Contains(err.Error(), "--sandbox-url") {
		t.Errorf("behind a plain proxy: %v", err)
	}
	for _, text := range []string{"widgets.example", "https://a.example/widgets", "ftp://a.example", "https://u@a.example", "https://"} {
		if _, err := ParseOrigin(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
	if got := Source("http://[::1]:7426"); got != "http://*:7426" {
		t.Errorf("an IPv6 origin is written as %q", got)
	}
}
