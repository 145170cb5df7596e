package wire

import (
	"errors"
	"fmt"
)

// Error codes of JSON-RPC 2.0 (section 5.1) and of MCP (2026-07-28, basic/index).
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeResourceNotFound   = -32002 // legacy revisions only
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
	CodeURLElicitation     = -32042 // 2025-11-25 only

	// CodeBusy is maitre's own, outside the ranges that the specs reserve: a limit was reached.
	CodeBusy = -31000
)

// An Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
	Data    Value

	raw Value // as a peer sent it, unknown members included
}

// Errorf makes an error with a formatted message.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// DecodeError reads the "error" member of a reply.
func DecodeError(v Value) *Error {
	code, ok := v.Get("code").Int()
	message := v.Get("message")
	if !ok || !message.IsString() {
		return &Error{Code: CodeInternal, Message: "the peer sent a malformed error", Data: v}
	}
	return &Error{Code: int(code), Message: message.Text(), Data: v.Get("data"), raw: v}
}

// CodeOf returns the code of the *Error in err, or 0.
func CodeOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return 0
}

func (e *Error) Error() string { return e.Message }

// WithData returns a copy of e that carries data.
func (e *Error) WithData(data Value) *Error {
	changed := *e
	changed.Data = data
	return &changed
}

// WithCode returns a copy of e under another code.
func (e *Error) WithCode(code int) *Error {
	changed := *e
	changed.Code = code
	return &changed
}

// Encode writes the "error" member of a reply.
func (e *Error) Encode() Value {
	object := e.raw.Object().Set("code", Int(int64(e.Code)))
	if !object.Get("message").Is(e.Message) {
		object = object.Set("message", String(e.Message))
	}
	return object.Set("data", e.Data).Encode()
}
