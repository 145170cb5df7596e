package console

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"github.com/maitre-mcp/maitre/internal/widget"
)

const tokenKey = "token"

// policy lets a page load only the console's own files. Images and sound from
// results come as data: or blob: URLs.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; " +
	"media-src data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// ServeHTTP serves the pages, which hold no data, to anyone, and the API to
// whoever has the token. Its caller has refused a foreign Host.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy+"; frame-src "+widget.Source(c.sandbox.Origin(r.Host)))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	if r.URL.Path != "/api" && !strings.HasPrefix(r.URL.Path, "/api/") {
		servePage(w, r)
		return
	}
	header.Set("Cache-Control", "no-store")
	if err := c.admit(r); err != nil {
		writeError(w, err)
		return
	}
	c.api.ServeHTTP(w, r)
}

// admit is stricter than the MCP endpoint, since the API can start programs:
// not even a page on another port of this machine may use it.
func (c *Console) admit(r *http.Request) error {
	if origin := r.Header.Get("Origin"); origin != "" {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(parsed.Host, r.Host) {
			return failf(http.StatusForbidden, "only the console's own pages may use its API")
		}
	}
	token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !found {
		token = r.URL.Query().Get(tokenKey)
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(c.token)) != 1 {
		return failf(http.StatusUnauthorized, "the token is missing or wrong; open the URL that maitre printed, or send its token as Authorization: Bearer")
	}
	return nil
}
