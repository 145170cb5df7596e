package oauth

import (
	"net/http"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
)

const (
	maxForm = 64 << 10

	signInForm = `<form method="post"><button name="with" value="provider">Sign in</button></form>`
	keyForm    = `<form method="post"><p><label for="key">With an API key of your own</label>` +
		`<input id="key" name="key" type="password" required autocomplete="off" size="30"><button>Continue</button></form>`
)

// visitor returns who is at the browser. If that is not known it asks, and returns nil.
func (k *Keeper) visitor(w http.ResponseWriter, r *http.Request, to target) *auth.Identity {
	// The console's own button needs no second sign-in. A link from anywhere else does, so that it cannot act unseen.
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		if id, err := k.Session(r); err == nil {
			return id
		}
	}
	settings := k.options.Config().Auth
	status, text := http.StatusOK, "First show maitre who you are, as your client does."
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	switch {
	case settings == nil:
	case settings.Issuer != "" && (!settings.Keys || r.PostFormValue("with") != ""):
		if page, err := k.beginSignIn(w, r, k.baseURL(), signIn{To: to}); err != nil {
			showPage(w, http.StatusBadGateway, "You cannot sign in", err.Error(), "")
		} else {
			redirect(w, r, page)
		}
		return nil
	case r.Method == http.MethodPost:
		id, err := k.authenticateKey(r, r.PostFormValue("key"))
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
