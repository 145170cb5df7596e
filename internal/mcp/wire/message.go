// Package wire reads and edits JSON-RPC messages without decoding them.
//
// A message stays as the bytes that arrived, and an edit touches one value, so
// unknown fields, key order and large numbers survive the trip. The package
// also holds MCP's names and revisions. Where a message goes is not decided
// here: see package gateway.
package wire

import (
	"bytes"
	"errors"
	"slices"
)

// A Message is a JSON-RPC request, notification or reply (JSON-RPC 2.0, sections 4 and 5).
// None of its values
// holds a line break, so it can be written as one line or one event.
type Message struct {
	ID     Value // nil in a notification
	Method string
	Params Value
	Result Value
	Error  Value
	Extra  Object // members that JSON-RPC does not define
}

// IsRequest reports whether m expects a reply.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsNotification reports whether m has a method and expects no reply.
func (m *Message) IsNotification() bool { return m.Method != "" && m.ID == nil }

// IsReply reports whether m is a result or an error.
func (m *Message) IsReply() bool { return m.Method == "" }

// Parse reads one message, and owns data from then on. Its error is an *Error,
// fit to send back. Beside an error it still returns what it could read, so
// that the refusal can carry the message's id.
func Parse(data []byte) (*Message, error) {
	m := new(Message)
	start := skipSpace(data, 0)
	if start == len(data) || data[start] != '{' {
		if _, err := Validate(data); err != nil {
			return m, Errorf(CodeParse, "%v", err)
		}
		return m, Errorf(CodeInvalidRequest, "a JSON-RPC message must be an object")
	}
	var envelope envelope
	end, err := scanContainer(data, start, 1, func(member Member) { envelope.add(m, member) })
	if err == nil {
		err = expectEnd(data, end)
	}
	if !m.ID.IsString() && !m.ID.IsNumber() && m.ID != nil {
		if m.ID.IsSet() || m.Error == nil {
			envelope.fault = `"id" must be a string or a number`
		}
		m.ID = Null
	}
	m.Method = ToolsCall
	if !envelope.method.Is(ToolsCall) { // the commonest name needs no copy
		m.Method = envelope.method.Text()
	}
	if err != nil {
		return m, Errorf(CodeParse, "%v", err)
	}
	flatten(data[start:end])
	if fault := envelope.check(m); fault != "" {
		return m, Errorf(CodeInvalidRequest, "invalid JSON-RPC message: %s", fault)
	}
	return m, nil
}

// envelope collects what Parse checks but a Message does not keep.
type envelope struct {
	version, method Value
	fault           string
}

var envelopeKeys = [...]string{"jsonrpc", "id", "method", "params", "result", "error"}

func (e *envelope) add(m *Message, member Member) {
	fields := [...]*Value{&e.version, &m.ID, &e.method, &m.Params, &m.Result, &m.Error}
	for i, key := range envelopeKeys {
		if member.Key.Is(key) {
			if *fields[i] != nil {
				e.fault = `"` + key + `" appears twice`
			}
			*fields[i] = member.Value
			return
		}
	}
	// Relayed as an unknown member, "Method" would be the method to a server written in Go.
	if i := slices.IndexFunc(envelopeKeys[:], member.Key.IsFold); i >= 0 {
		e.fault = `"` + envelopeKeys[i] + `" must be written in lower case`
	}
	m.Extra = append(m.Extra, member)
}

func (e *envelope) check(m *Message) string {
	// Some libraries write every member, and null for those that do not apply.
	if !m.Params.IsSet() {
		m.Params = nil
	}
	if !m.Error.IsSet() {
		m.Error = nil
	} else if !m.Result.IsSet() {
		m.Result = nil
	}
	switch {
	case e.fault != "":
		return e.fault
	case !e.version.Is("2.0"):
		return `"jsonrpc" must be "2.0"`
	case e.method != nil && (m.Method == "" || m.Result != nil || m.Error != nil):
		return `"method" must be a name, with no "result" or "error" beside it`
	case e.method != nil && m.Params != nil && !m.Params.IsObject():
		return `"params" must be an object`
	case e.method == nil && (m.Result == nil) == (m.Error == nil):
		return `it needs one of "method", "result" and "error"`
	case m.Result != nil && m.ID == nil:
		return `a result needs an "id"`
	}
	return ""
}

// flatten blanks line breaks, which valid JSON has only between tokens.
func flatten(data []byte) {
	for _, lineBreak := range [...]byte{'\n', '\r'} {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
}

// IsBatch reports whether data starts as a JSON array does.
func IsBatch(data []byte) bool {
	i := skipSpace(data, 0)
	return i < len(data) && data[i] == '['
}

// SplitBatch returns the parts of a batch, each ready for Parse (JSON-RPC 2.0, section 6).
// Of MCP's revisions, only 2025-03-26 requires them.
func SplitBatch(data []byte) ([]Value, error) {
	batch, err := Validate(data)
	if err != nil {
		return nil, Errorf(CodeParse, "%v", err)
	}
	parts := batch.Items()
	if len(parts) == 0 {
		return nil, Errorf(CodeInvalidRequest, "a batch must hold at least one message")
	}
	return parts, nil
}

// Payload returns the message's params, result or error: the part that may be large.
func (m *Message) Payload() Value {
	_, payload := m.payload()
	return payload
}

func (m *Message) payload() (key string, payload Value) {
	switch {
	case m.Error != nil:
		return `,"error":`, m.Error
	case m.Result != nil:
		return `,"result":`, m.Result
	case m.Params != nil:
		return `,"params":`, m.Params
	}
	return "", nil
}

// AppendHead appends all that comes before the payload. The head, the payload
// and a closing brace make the message, so a large payload need not be copied.
func (m *Message) AppendHead(out []byte) []byte {
	out = append(out, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		out = append(append(out, `,"id":`...), m.ID...)
	}
	if m.Method != "" {
		out = AppendString(append(out, `,"method":`...), m.Method)
	}
	for _, member := range m.Extra {
		out = member.appendTo(append(out, ','))
	}
	key, _ := m.payload()
	return append(out, key...)
}

// AppendTo appends the whole message.
func (m *Message) AppendTo(out []byte) []byte {
	return append(append(m.AppendHead(out), m.Payload()...), '}')
}

// Success makes the reply that carries a result.
func Success(id, result Value) *Message { return &Message{ID: id, Result: result} }

// Failure makes the reply that carries err, as an internal error unless it is an *Error.
func Failure(id Value, err error) *Message {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = Errorf(CodeInternal, "%v", err)
	}
	if !id.IsSet() {
		id = nil // MCP's schemas allow no null here
	}
	return &Message{ID: id, Error: failure.Encode()}
}

// Outcome returns a reply's result, or its error as an *Error.
func (m *Message) Outcome() (Value, error) {
	if m.Error != nil {
		return nil, DecodeError(m.Error)
	}
	return m.Result, nil
}
