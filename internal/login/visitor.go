package login

import (
	"net/http"
	"strings"

	"github.com/maitre-mcp/maitre/internal/auth"
)

const (
	maxForm = 64 << 10

	signInForm = `<form method="post"><button name="with" value="provider">Sign in</button></form>`
	keyForm    = `<form method="post"><p><label for="key">With an API key of your own</label>` +
		`<input id="key" name="key" type="password" required autocomplete="off" size="30"><button>Continue</button></form>`
)

// visitor returns who is at the browser. If that is not known it asks, and returns nil.
func (p *web) visitor(w http.ResponseWriter, r *http.Request, to target) *auth.Identity {
	settings := p.keeper.options.Config().Auth
	status, text := http.StatusOK, "First show maitre who you are, as your client does."
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	switch {
	case settings == nil:
	case settings.Issuer != "" && (!settings.Keys || r.PostFormValue("with") != ""):
		if err := p.sendToSignIn(w, r, to); err != nil {
			showPage(w, http.StatusBadGateway, "You cannot sign in", err.Error(), "")
		}
		return nil
	case r.Method == http.MethodPost:
		asClient := r.Clone(r.Context())
		asClient.Header.Set("Authorization", "Bearer "+strings.TrimSpace(r.PostFormValue("key")))
		id, err := p.verifier.Authenticate(asClient)
		if err == nil {
			return id
		}
		status, text = http.StatusForbidden, "That key is refused: "+err.Error()+"."
	}
	forms := keyForm
	if settings != nil && settings.Issuer != "" {
		forms = signInForm + keyForm
	}
	showPage(w, status, "Log in to a server", text, forms)
	return nil
}
