package console

import (
	"errors"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
)

const (
	sessionPath = "/api/session"
	maxSignIn   = 64 << 10
)

// A sessionHandler answers a route for those who have not signed in, and may set cookies.
type sessionHandler func(http.ResponseWriter, *http.Request) (any, error)

// routeSession adds the only routes that need no credential.
func (c *Console) routeSession() {
	route := func(pattern string, handle sessionHandler) {
		c.public.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			r.Body = http.MaxBytesReader(w, r.Body, maxSignIn)
			body, err := handle(w, r)
			answer(w, body, err)
		})
	}
	route("GET "+sessionPath, c.signInMethods)
	route("POST "+sessionPath+"/provider", c.underAuth(c.beginSignIn))
	route("POST "+sessionPath+"/key", c.underAuth(c.signInWithKey))
	route("POST "+sessionPath+"/end", c.underAuth(func(w http.ResponseWriter, r *http.Request) (any, error) {
		return struct{}{}, withStatus(http.StatusServiceUnavailable, c.app.Logins.SignOut(w, r))
	}))
	c.public.HandleFunc("/", c.serveAuthorized)
}

func (c *Console) underAuth(handle sessionHandler) sessionHandler {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if !c.app.Auth.Enabled() {
			return nil, failf(http.StatusConflict, "this maitre has no auth, so nobody signs in; open the URL that it printed")
		}
		if err := errors.Join(checkSameOrigin(r), c.app.Logins.CheckOrigin(r)); err != nil {
			return nil, withStatus(http.StatusForbidden, err)
		}
		return handle(w, r)
	}
}

func (c *Console) signInMethods(http.ResponseWriter, *http.Request) (any, error) {
	settings := c.app.Config().Auth
	return map[string]bool{"auth": settings != nil, "provider": settings != nil && settings.Issuer != "", "keys": settings != nil && settings.Keys}, nil
}

func (c *Console) beginSignIn(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readJSON[struct {
		Page  string `json:"page"`
		Again bool   `json:"again"`
	}](r)
	if err != nil {
		return nil, err
	}
	page, err := c.app.Logins.BeginSignIn(w, r, body.Page, body.Again)
	if err != nil {
		return nil, c.redacted(http.StatusBadGateway, err)
	}
	return map[string]string{"url": page}, nil
}

func (c *Console) signInWithKey(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readJSON[struct {
		Key string `json:"key"`
	}](r)
	if err != nil {
		return nil, err
	}
	return struct{}{}, asFailure(c.app.Logins.SignInWithKey(w, r, body.Key))
}

// asFailure keeps the HTTP status of a denial.
func asFailure(err error) error {
	if denial, ok := errors.AsType[*auth.Denial](err); ok {
		return withStatus(denial.Status, denial)
	}
	return err
}
