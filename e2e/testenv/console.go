package testenv

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
)

// A Visitor uses the console's API as its pages do, and follows no redirect.
type Visitor struct {
	*http.Client
	Origin string
	Header http.Header // sent with each request to the API
}

// NewVisitor has no cookie yet.
func NewVisitor(origin string) *Visitor {
	jar, _ := cookiejar.New(nil) // it never fails
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Visitor{&http.Client{Jar: jar, CheckRedirect: stay}, origin, http.Header{"Origin": {origin}}}
}

// API gets a route or, given a body, posts to it.
func (v *Visitor) API(t testing.TB, route, body string) (status int, answer string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, v.Origin+"/api/"+route, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = v.Header.Clone()
	response, err := v.Do(request)
	answer = ReadBody(t, response, err)
	return response.StatusCode, answer
}

// BeginSignIn returns the provider's page, after which the console is to show page.
func (v *Visitor) BeginSignIn(t testing.TB, page string) string {
	t.Helper()
	var begun struct{ URL string }
	body, _ := json.Marshal(map[string]string{"page": page}) // text cannot fail
	if _, answer := v.API(t, "session/provider", string(body)); json.Unmarshal([]byte(answer), &begun) != nil || begun.URL == "" {
		t.Fatalf("the sign-in did not begin: %s", answer)
	}
	return begun.URL
}

// Visit returns where an address redirects to, or else what it shows.
func (v *Visitor) Visit(t testing.TB, address string) string {
	t.Helper()
	response, err := v.Get(address)
	if shown := ReadBody(t, response, err); response.StatusCode != http.StatusSeeOther {
		return shown
	}
	return response.Header.Get("Location")
}
