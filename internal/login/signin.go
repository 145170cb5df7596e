package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/maitre-mcp/maitre/internal/auth"
	"github.com/maitre-mcp/maitre/internal/config"
)

// A signIn is a visit to maitre's own provider, to learn who has opened a link. It
// waits sealed in the browser's cookie, so that a stranger can put nothing in the store.
type signIn struct {
	To       target    `json:"to"`
	Client   client    `json:"client"`
	Verifier string    `json:"verifier"`
	Nonce    string    `json:"nonce"`
	Expires  time.Time `json:"expires"`
}

// ownReach reaches the provider that the config names.
func ownReach(p *auth.Provider) reach {
	return reachOf(&config.Server{URL: p.TokenEndpoint, OAuth: config.OAuth{Issuer: p.Issuer}})
}

// signInClient is the configured one, or else one that each process registers once.
func (p *web) signInClient(ctx context.Context, provider *auth.Provider) (client, error) {
	c := client{Issuer: provider.Issuer, RedirectURL: p.keeper.baseURL() + signedInPath, ID: p.keeper.options.Config().Logins.ClientID}
	if c.ID != "" {
		return c, nil
	}
	p.registering.Lock()
	defer p.registering.Unlock()
	if p.registered.Issuer == c.Issuer && p.registered.serves(c.RedirectURL) {
		return p.registered, nil
	}
	metadata := describe(c.RedirectURL)
	metadata.GrantTypes = []string{config.GrantCode}
	made, err := oauthex.RegisterClient(ctx, provider.RegistrationEndpoint, &metadata, ownReach(provider).client())
	if err != nil {
		return c, fmt.Errorf("%s does not let maitre register itself; whoever runs maitre must register a client there, "+
			"with the redirect URL %s, and give it as logins.client_id", c.Issuer, c.RedirectURL)
	}
	c.ID, c.Secret, c.SecretExpires, c.Registered = made.ClientID, made.ClientSecret, made.ClientSecretExpiresAt, true
	p.registered = c
	return c, nil
}

func (p *web) signInRequest(provider *auth.Provider, c client) *oauth2.Config {
	cfg := p.keeper.options.Config()
	request := &oauth2.Config{
		ClientID: c.ID, ClientSecret: c.Secret, RedirectURL: c.RedirectURL, Scopes: []string{"openid", "profile", "email"},
		Endpoint: oauth2.Endpoint{AuthURL: provider.AuthorizationEndpoint, TokenURL: provider.TokenEndpoint},
	}
	if !c.Registered {
		request.ClientSecret = cfg.Logins.ClientSecret
	}
	if request.ClientSecret == "" {
		request.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	if cfg.Auth != nil && slices.Contains(cfg.Auth.Scopes, "groups") {
		request.Scopes = append(request.Scopes, "groups")
	}
	return request
}

func (p *web) sendToSignIn(w http.ResponseWriter, r *http.Request, to target) error {
	provider, err := p.verifier.Provider(r.Context())
	if err != nil {
		return err
	}
	state, visit := rand.Text(), signIn{To: to, Verifier: oauth2.GenerateVerifier(), Nonce: rand.Text(), Expires: time.Now().Add(Patience)}
	if visit.Client, err = p.signInClient(r.Context(), provider); err != nil {
		return err
	}
	sealed, err := p.keeper.seal(digest(signedInPath, state), visit)
	if err != nil {
		return err
	}
	page := p.signInRequest(provider, visit.Client).AuthCodeURL(state, oauth2.S256ChallengeOption(visit.Verifier), oauth2.SetAuthURLParam("nonce", visit.Nonce))
	p.sendTo(w, r, page, state, sealed)
	return nil
}

func (p *web) signedIn(w http.ResponseWriter, r *http.Request) {
	var visit signIn
	state := r.URL.Query().Get("state")
	if p.keeper.unseal(digest(signedInPath, state), p.takeCookie(w, r, state), &visit) != nil || isPast(visit.Expires) {
		showOutcome(w, "", ErrUnknownLogin)
	} else if visitor, err := p.identify(r, visit); err != nil {
		showPage(w, http.StatusForbidden, "You are not signed in", p.keeper.options.Config().Redact(err.Error()), "")
	} else {
		p.begin(w, r, visitor, visit.To)
	}
}

func (p *web) identify(r *http.Request, visit signIn) (*auth.Identity, error) {
	ctx, answer := r.Context(), r.URL.Query()
	if err := checkAnswer(answer, visit.Client.Issuer, false); err != nil {
		return nil, err
	}
	provider, err := p.verifier.Provider(ctx)
	if err != nil {
		return nil, err
	}
	token, err := p.signInRequest(provider, visit.Client).Exchange(context.WithValue(ctx, oauth2.HTTPClient, ownReach(provider).client()),
		answer.Get("code"), oauth2.VerifierOption(visit.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, &providerError{refusal.ErrorCode, refusal.ErrorDescription}
	} else if err != nil {
		return nil, withoutQuery(err)
	}
	idToken, _ := token.Extra("id_token").(string)
	visitor, err := p.verifier.VerifyIDToken(ctx, idToken, visit.Client.ID)
	if err == nil && !visitor.Claims.Get("nonce").Is(visit.Nonce) {
		return nil, ErrUnknownLogin
	}
	return visitor, err
}
