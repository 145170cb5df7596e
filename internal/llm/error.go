package llm

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxReason is how many characters of an API's complaint are shown.
const maxReason = 600

// An Error says why a model gave no answer. It holds no secret.
type Error struct {
	Model  string // its name in the config
	Status int    // HTTP's, or zero
	Reason string

	retryable bool          // another try may work
	after     time.Duration // from Retry-After
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("model %q: %s", e.Model, e.Reason)
	}
	fix := ""
	switch e.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		fix = fmt.Sprintf("; check models.%s.key", e.Model)
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusMovedPermanently, http.StatusFound,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		fix = fmt.Sprintf("; check url, api and model under models.%s", e.Model)
	case http.StatusTooManyRequests:
		fix = fmt.Sprintf("; wait, or lower models.%s.concurrency", e.Model)
	case http.StatusBadRequest:
		if strings.Contains(e.Reason, "not support tools") || strings.Contains(e.Reason, "tool choice requires") {
			fix = fmt.Sprintf("; set models.%s.tool_calls to text", e.Model)
		}
	}
	return fmt.Sprintf("model %q: HTTP %d: %s%s", e.Model, e.Status, strings.TrimSuffix(e.Reason, "."), fix)
}

// Misconfigured reports whether every other request would fail as this one did.
func (e *Error) Misconfigured() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden || e.Status == http.StatusNotFound
}

// permanentError marks a failure that another try would not mend.
type permanentError struct{ error }

func (c *Client) refused(response *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	status := response.StatusCode
	outOfCredit := bytes.Contains(body, []byte("insufficient_quota"))
	return &Error{
		Model: c.cfg.Name, Status: status, Reason: c.redactReason(cmp.Or(reasonIn(body), http.StatusText(status))),
		retryable: status == http.StatusRequestTimeout || status == http.StatusConflict ||
			status == http.StatusTooManyRequests && !outOfCredit || status >= 500 && status != http.StatusNotImplemented,
		after: retryAfter(response.Header),
	}
}

// redactReason takes the secrets out before it shortens, so that no half of one is left.
func (c *Client) redactReason(reason string) string {
	return prose.Clip(prose.OneLine(c.cfg.Redact(reason)), maxReason)
}

// reasonIn finds the message in the forms that the APIs give an error.
func reasonIn(body []byte) string {
	value, _ := wire.Validate(body)
	return cmp.Or(value.Get("error", "message").Text(), value.Get("error").Text(), value.Get("message").Text(), value.Get("detail").Text(), string(body))
}

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return time.Duration(min(ms, 1e9) * float64(time.Millisecond))
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if when, err := http.ParseTime(value); err == nil {
		return max(time.Until(when), 0)
	}
	return 0
}
