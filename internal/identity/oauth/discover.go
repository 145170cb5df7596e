package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/maitre-mcp/maitre/internal/config"
)

// A provider is the authorization server that guards a server.
//
// The SDK's own discovery is not used. It takes a mismatched resource for a missing
// document, and refuses private networks and providers that serve only machines.
type provider struct {
	oauthex.AuthServerMeta
	resource string   // what tokens are asked for
	scopes   []string // those that the resource knows
}

// discover finds a server's authorization server through its protected resource metadata (RFC 9728).
func discover(ctx context.Context, server *config.Server, c challenge) (*provider, error) {
	address, err := url.Parse(server.URL)
	if err != nil {
		return nil, withoutQuery(err)
	}
	origin, path := originOf(address), strings.TrimSuffix(address.EscapedPath(), "/")
	client := allowlistOf(server).client()
	const wellKnown = "/.well-known/oauth-protected-resource"
	resource, err := firstDocument[oauthex.ProtectedResourceMetadata](ctx, client, c.MetadataURL, origin+wellKnown+path, origin+wellKnown)
	described := resource != nil
	switch {
	case err != nil:
		return nil, err
	case !described: // as in 2025-03-26, where a server is its own provider
		resource = &oauthex.ProtectedResourceMetadata{Resource: origin + path, AuthorizationServers: []string{origin}}
	case !covers(resource.Resource, address):
		return nil, fmt.Errorf("its metadata describes %q, so a token would be another server's; if that is this server, set url to it", sanitize(resource.Resource))
	}

	issuer := server.OAuth.Issuer
	switch listed := resource.AuthorizationServers; {
	case issuer == "" && len(listed) == 0:
		return nil, errors.New("its metadata names no authorization server; name one in oauth.issuer")
	case issuer == "":
		issuer = listed[0]
	case described && len(listed) > 0 && !slices.ContainsFunc(listed, func(other string) bool { return sameIssuer(other, issuer) }):
		return nil, fmt.Errorf("it uses the provider %q, not %q; if you trust that one, correct oauth.issuer", sanitize(listed[0]), issuer)
	}
	metadata, err := firstDocument[oauthex.AuthServerMeta](ctx, client, metadataURLs(issuer)...)
	switch {
	case err != nil:
		return nil, err
	case metadata == nil && !described && server.OAuth.Issuer == "":
		return nil, errors.New("it does not say how to log in with OAuth; name its provider in oauth.issuer, or put a token in headers, as Authorization: Bearer ${TOKEN}")
	case metadata == nil:
		return nil, fmt.Errorf("the provider %q publishes no metadata; check that it is running, and that this is its issuer", sanitize(issuer))
	case !sameIssuer(metadata.Issuer, issuer):
		return nil, fmt.Errorf("the metadata of %q names another issuer, %q; tell whoever runs the server", sanitize(issuer), sanitize(metadata.Issuer))
	}
	return &provider{*metadata, resource.Resource, resource.ScopesSupported}, nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

func originOf(u *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}

// covers reports whether a resource is the server at address, or a path above it.
func covers(resource string, address *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && originOf(u) == originOf(address) && strings.HasPrefix(address.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// metadataURLs lists the places of RFC 8414 and OpenID Connect, in the order of
// MCP 2025-11-25, Authorization, "Authorization Server Metadata Discovery".
func metadataURLs(issuer string) []string {
	u, err := url.Parse(issuer)
	if err != nil {
		return nil
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	origin, path := originOf(u), strings.TrimSuffix(u.EscapedPath(), "/")
	return []string{origin + oauth + path, origin + openID + path, origin + path + openID}
}

// firstDocument returns nil if none of the addresses has a JSON document.
func firstDocument[T any](ctx context.Context, client *http.Client, addresses ...string) (*T, error) {
	var failure error
	for _, address := range missing(union(addresses), []string{""}) {
		document, err := fetch[T](ctx, client, address)
		if document != nil {
			return document, nil
		}
		failure = cmp.Or(failure, withoutQuery(err))
	}
	return nil, failure
}

func fetch[T any](ctx context.Context, client *http.Client, address string) (*T, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("%s answers HTTP %d; try again later", sanitize(address), response.StatusCode)
	}
	var document *T
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&document) != nil {
		return nil, nil //nolint:nilerr // many sites answer every path with a page
	}
	return document, nil
}
