package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// A handler answers one route with a value to write as JSON. A wire.Value in it is written as it is.
type handler func(*http.Request) (any, error)

// A failure is an error with its HTTP status. Any other error is a 500.
type failure struct {
	status  int
	message string
}

func (f *failure) Error() string { return f.message }

func failf(status int, format string, args ...any) error {
	return &failure{status, fmt.Sprintf(format, args...)}
}

// route adds a route for admins. Unless it is a GET or harmless, a shared maitre serves it only with console.write.
func (c *Console) route(pattern string, handle handler) {
	writes := needsWrite(pattern)
	c.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if writes && !c.app.Config().ConsoleWrites() {
			writeError(w, withStatus(http.StatusForbidden, errShared))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, c.app.Config().MaxMessageSize)
		body, err := handle(r)
		answer(w, body, err)
	})
}

func answer(w http.ResponseWriter, body any, err error) {
	if err != nil {
		writeError(w, err)
	} else {
		writeJSON(w, http.StatusOK, body)
	}
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if known, ok := errors.AsType[*failure](err); ok {
		status = known.status
	}
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // it fails only if the browser has gone
}

// readJSON decodes a request's body, and refuses members that T does not have.
func readJSON[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, failf(http.StatusBadRequest, "the body is not what this route takes: %v", err)
	}
	return body, nil
}

// profileOf returns the profile that a request names in its query, or "" for the default menu.
func (c *Console) profileOf(r *http.Request) (string, error) {
	profile := r.URL.Query().Get("profile")
	if err := c.app.CheckProfile(profile); err != nil {
		return "", failf(http.StatusNotFound, "%v", err)
	}
	return profile, nil
}
