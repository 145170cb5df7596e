package llm

import (
	"bytes"
	"cmp"
	"errors"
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

	retryable     bool          // another try may work
	after         time.Duration // how long the API asks to wait
	misconfigured bool
	outOfCredit   bool
	cause         error
}

var errUnparsed = errors.New("the server left a call in the text")

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("model %q: %s", e.Model, e.Reason)
	}
	return fmt.Sprintf("model %q: HTTP %d: %s%s", e.Model, e.Status, strings.TrimSuffix(e.Reason, "."), e.fix())
}

func (e *Error) fix() string {
	switch {
	case e.outOfCredit:
		return fmt.Sprintf("; add credit to the account of models.%s.key, or raise its spending limit", e.Model)
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return fmt.Sprintf("; check models.%s.key", e.Model)
	case e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed, e.Status/100 == 3:
		return fmt.Sprintf("; check url, api and model under models.%s", e.Model)
	case e.Status == http.StatusTooManyRequests:
		return fmt.Sprintf("; wait, or lower models.%s.concurrency", e.Model)
	case e.Status != http.StatusBadRequest:
	case strings.Contains(e.Reason, "not support tools"), strings.Contains(e.Reason, "tool choice requires"):
		return fmt.Sprintf("; set models.%s.tool_calls to text", e.Model)
	case strings.Contains(e.Reason, "'tools'") && strings.Contains(e.Reason, "maximum"):
		return "; offer fewer tools, with mode: search or a smaller profile"
	}
	return ""
}

// Fatal reports whether going on is of no use, even if other requests were answered.
func (e *Error) Fatal() bool { return e.misconfigured || e.outOfCredit }

// Misconfigured reports whether the settings are the likely cause. Unless the error is Fatal, it can also be this one request.
func (e *Error) Misconfigured() bool {
	return e.Fatal() || e.Status == http.StatusBadRequest && e.fix() != "" ||
		e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden || e.Status == http.StatusNotFound
}

// permanentError marks a failure that another try would not mend.
type permanentError struct{ error }

func (c *Client) refused(response *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	status := response.StatusCode
	outOfCredit := status == http.StatusPaymentRequired || bytes.Contains(body, []byte("insufficient_quota"))
	return &Error{
		Model: c.cfg.Name, Status: status, Reason: c.redactReason(cmp.Or(reasonIn(body), http.StatusText(status))),
		retryable: status == http.StatusRequestTimeout || status == http.StatusConflict ||
			status == http.StatusTooManyRequests && !outOfCredit || status >= 500 && status != http.StatusNotImplemented,
		after: cmp.Or(retryAfter(response.Header), retryDelay(body)), outOfCredit: outOfCredit,
	}
}

// redactReason takes the secrets out before it shortens, so that no half of one is left.
func (c *Client) redactReason(reason string) string {
	return prose.Clip(prose.OneLine(c.cfg.Redact(reason)), maxReason)
}

// errorIn returns an error's body as JSON, out of the array that Gemini puts it in.
func errorIn(body []byte) wire.Value {
	value, _ := wire.Validate(body)
	if items := value.Items(); len(items) > 0 {
		return items[0]
	}
	return value
}

// reasonIn finds the message in the forms that the APIs give an error.
func reasonIn(body []byte) string {
	value := errorIn(body)
	reason := cmp.Or(value.Get("error", "message").Text(), value.Get("error").Text(), value.Get("message").Text(), value.Get("detail").Text(), string(body))
	if raw := value.Get("error", "metadata", "raw"); raw.IsSet() { // OpenRouter's own message says only that a provider failed
		reason += ": " + reasonIn([]byte(cmp.Or(raw.Text(), string(raw))))
	}
	return reason
}

// retryDelay reads the wait that Gemini gives in place of a header, as a google.rpc.RetryInfo.
func retryDelay(body []byte) time.Duration {
	for _, detail := range errorIn(body).Get("error", "details").Items() {
		if delay, err := time.ParseDuration(detail.Get("retryDelay").Text()); err == nil {
			return max(delay, 0)
		}
	}
	return 0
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
