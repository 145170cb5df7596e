package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
)

const (
	grantRefresh = "refresh_token"
	// renewEarly is how long before its end a token is replaced, so that it does not end on the way.
	renewEarly = 30 * time.Second
)

// A grant is the tokens of a successful login, with the client that got them. It is never changed.
type grant struct {
	ID      string    `json:"id"` // the same across renewals
	Client  client    `json:"client"`
	Scopes  []string  `json:"scopes,omitempty"` // as asked for
	Access  string    `json:"access"`
	Refresh string    `json:"refresh,omitempty"`
	RenewAt time.Time `json:"renew_at,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

func (g *grant) isDue() bool     { return isPast(g.RenewAt) }
func (g *grant) isExpired() bool { return isPast(g.Expires) }

func isPast(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

// A providerError is an OAuth error code, with the provider's words.
type providerError struct{ code, description string }

func (e *providerError) Error() string {
	return strings.TrimSuffix("the provider answered "+sanitize(e.code)+": "+sanitize(e.description), ": ")
}

// requestToken asks the token endpoint, and returns g with the new tokens.
func (a *Account) requestToken(ctx context.Context, g grant, form url.Values) (*grant, error) {
	form.Set("resource", g.Client.Resource)
	secret, err := a.clientAuth(&g.Client, form)
	if err != nil {
		return nil, err
	}
	// Only this part of x/oauth2 can add the resource to a refresh. It takes any grant type.
	request := clientcredentials.Config{ClientID: g.Client.ID, ClientSecret: secret, TokenURL: g.Client.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if secret != "" && g.Client.Method == authBasic {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, allowlistOf(a.server).client()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		description := redact.New(secret, form.Get(grantRefresh), form.Get("code"), form.Get("client_assertion")).Text(refusal.ErrorDescription)
		return nil, &providerError{cmp.Or(refusal.ErrorCode, fmt.Sprint("HTTP ", refusal.Response.StatusCode)), description}
	} else if err != nil {
		return nil, withoutQuery(err)
	}
	if strings.EqualFold(token.TokenType, "DPoP") || strings.ContainsFunc(token.AccessToken, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the provider's token is not a bearer token, which is the only kind that maitre sends")
	}
	g.Access, g.Refresh = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh)
	// With no monotonic reading, the time that a laptop sleeps counts too.
	g.Expires, g.RenewAt = token.Expiry.Round(0), (time.Time{})
	if !g.Expires.IsZero() {
		g.RenewAt = g.Expires.Add(-min(renewEarly, time.Until(g.Expires)/4))
	}
	return &g, nil
}

// clientAuth returns the client's secret, or adds its signed assertion to the form.
func (a *Account) clientAuth(c *client, form url.Values) (secret string, err error) {
	switch settings := a.server.OAuth; {
	case c.Method == authNone:
		return "", nil
	case c.Registered:
		return c.Secret, nil
	case settings.PrivateKeyFile == "":
		return settings.ClientSecret, nil
	}
	signed, err := assertion(a.server.OAuth.PrivateKeyFile, c)
	form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	form.Set("client_assertion", signed)
	return "", err
}

// revoke ends a grant at its provider, if that offers it (RFC 7009).
func (a *Account) revoke(ctx context.Context, g *grant) error {
	if g.Client.RevocationURL == "" {
		return nil
	}
	form := url.Values{"token": {cmp.Or(g.Refresh, g.Access)}}
	secret, err := a.clientAuth(&g.Client, form)
	if err != nil {
		return err
	}
	inHeader := secret != "" && g.Client.Method == authBasic
	if !inHeader {
		form.Set("client_id", g.Client.ID)
		if secret != "" {
			form.Set("client_secret", secret)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.Client.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return withoutQuery(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(secret))
	}
	response, err := allowlistOf(a.server).client().Do(request)
	if err != nil {
		return withoutQuery(err)
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return &providerError{code: fmt.Sprint("HTTP ", response.StatusCode)}
	}
	return nil
}
