package oauth

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/maitre-mcp/maitre/internal/config"
)

// maxScopes keeps a server from growing a stored challenge without end.
const maxScopes = 200

// A challenge is what a server's WWW-Authenticate header asks for (RFC 6750, section 3; RFC 9728, section 5.1).
type challenge struct {
	MetadataURL string   `json:"metadata_url,omitempty"`
	Scopes      []string `json:"scopes,omitempty"`
	// StepUp says that a token was good, but lacked the scopes.
	StepUp bool `json:"step_up,omitempty"`
}

func challengeIn(header http.Header) (c challenge) {
	parsed, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // the well-known paths remain
	for _, one := range parsed {
		if one.Scheme == "bearer" {
			c = c.merge(challenge{one.Params["resource_metadata"], strings.Fields(one.Params["scope"]), one.Params["error"] == "insufficient_scope"})
		}
	}
	return c
}

func (c challenge) merge(later challenge) challenge {
	scopes := union(c.Scopes, later.Scopes)
	return challenge{cmp.Or(later.MetadataURL, c.MetadataURL), scopes[max(0, len(scopes)-maxScopes):], c.StepUp || later.StepUp}
}

// union keeps the order of first appearance.
func union(lists ...[]string) (all []string) {
	seen := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item], all = true, append(all, item)
		}
	}
	return all
}

func missing(wanted, had []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(scope string) bool { return slices.Contains(had, scope) })
}

// probeChallenge makes a harmless request with no token, to get the server's challenge. It may have none.
func probeChallenge(ctx context.Context, server *config.Server) (challenge, error) {
	client := allowlistOf(server).client()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // the headers are for this server
	for _, try := range [][2]string{{http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`}, {http.MethodGet, ""}} {
		request, err := http.NewRequestWithContext(ctx, try[0], server.URL, strings.NewReader(try[1]))
		if err != nil {
			return challenge{}, withoutQuery(err)
		}
		for name, value := range server.Headers {
			request.Header.Set(name, value)
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		response, err := client.Do(request)
		if err != nil {
			return challenge{}, withoutQuery(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed { // else it may speak HTTP+SSE
			return challengeIn(response.Header), nil
		}
	}
	return challenge{}, nil
}
