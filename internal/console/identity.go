package console

import (
	"context"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
)

type identityKey struct{}

// signedIn returns the admin who sent a request to the API, or nil on a maitre without auth.
func signedIn(r *http.Request) *auth.Identity {
	id, _ := r.Context().Value(identityKey{}).(*auth.Identity)
	return id
}

func withIdentity(r *http.Request, id *auth.Identity) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), identityKey{}, id))
}
