package wire

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

const (
	markKeyword    = "x-mcp-header"
	base64Opener   = "=?base64?"
	base64Closer   = "?="
	maxSafeInteger = 1<<53 - 1
)

// A HeaderMark says that an argument is mirrored in an HTTP header, as an x-mcp-header
// keyword in the tool's schema asks (MCP 2026-07-28, basic/transports/streamable-http).
type HeaderMark struct {
	Header string   // canonical, with the Mcp-Param- prefix
	Path   []string // the keys that lead to the argument
}

// HeaderMarks returns the valid x-mcp-header marks of a tool's input schema.
// The error describes the first invalid one.
func HeaderMarks(inputSchema Value) ([]HeaderMark, error) {
	if !mayHoldMark(inputSchema) {
		return nil, nil
	}
	var walk markWalk
	walk.schema(inputSchema, nil, true)
	return walk.marks, walk.fault
}

// WithoutInvalidMarks returns the input schema less the marks that HeaderMarks refuses.
func WithoutInvalidMarks(inputSchema Value) Value {
	return new(markWalk).schema(inputSchema, nil, true)
}

// mayHoldMark allows for a keyword that is spelt with escapes.
func mayHoldMark(schema Value) bool {
	return bytes.Contains(schema, []byte(markKeyword)) || bytes.Contains(schema, []byte(`\u00`))
}

// A markWalk collects the valid marks of a schema and removes the others.
type markWalk struct {
	marks []HeaderMark
	fault error
}

// schema visits one schema, which is reachable if only "properties" lead to it.
func (w *markWalk) schema(schema Value, path []string, reachable bool) Value {
	if !mayHoldMark(schema) {
		return schema
	}
	if schema.IsArray() {
		return schema.MapItems(func(item Value) Value { return w.schema(item, path, false) })
	}
	if name := schema.Get(markKeyword); name != nil {
		if err := w.add(name, schema.Get("type"), path, reachable); err != nil {
			schema = schema.Without(markKeyword)
			if w.fault == nil {
				w.fault = fmt.Errorf("%s %.80s %w", markKeyword, name, err)
			}
		}
	}
	return schema.MapMembers(func(keyword string, value Value) Value {
		switch keyword {
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			return value.MapMembers(func(name string, inner Value) Value {
				return w.schema(inner, append(slices.Clip(path), name), reachable && keyword == "properties")
			})
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema",
			"additionalProperties", "unevaluatedProperties", "propertyNames",
			"allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			return w.schema(value, path, false)
		}
		return value // data, such as a default, or an unknown keyword
	})
}

func (w *markWalk) add(name, kind Value, path []string, reachable bool) error {
	header := textproto.CanonicalMIMEHeaderKey(HeaderParamPrefix + name.Text())
	switch {
	case !IsHeaderName(name.Text()):
		return errors.New("is not a valid HTTP header name")
	case !reachable || len(path) == 0:
		return errors.New(`is not on a property that "properties" alone lead to`)
	case !isMirrorable(kind):
		return errors.New("is on a property that is not a string, an integer or a boolean")
	case slices.ContainsFunc(w.marks, func(m HeaderMark) bool { return m.Header == header }):
		return errors.New("is used twice")
	}
	w.marks = append(w.marks, HeaderMark{header, path})
	return nil
}

// IsHeaderName reports whether name is a token of RFC 9110, section 5.6.2.
func IsHeaderName(name string) bool { return prose.IsName(name, "!#$%&'*+-.^_`|~") }

// isMirrorable also takes a nullable type, since null only omits the header.
func isMirrorable(kind Value) bool {
	if !kind.IsArray() {
		return kind.Is("string") || kind.Is("integer") || kind.Is("boolean")
	}
	kinds := slices.DeleteFunc(kind.Items(), func(k Value) bool { return k.Is("null") })
	return len(kinds) > 0 && !slices.ContainsFunc(kinds, func(k Value) bool { return !isMirrorable(k) })
}

// EncodeHeader returns text as the value of Mcp-Name or an Mcp-Param header:
// as it is where that is safe, else in base64.
func EncodeHeader(text string) string {
	_, looksEncoded := cutBase64(text)
	if looksEncoded || strings.Trim(text, " ") != text || strings.ContainsFunc(text, notPrintable) {
		return base64Opener + base64.StdEncoding.EncodeToString([]byte(text)) + base64Closer
	}
	return text
}

// DecodeHeader undoes EncodeHeader. Its error does not hold the value.
func DecodeHeader(value string) (string, error) {
	if strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && notPrintable(r) }) {
		return "", errors.New("it has characters that must be sent as " + base64Opener + "..." + base64Closer)
	}
	encoded, ok := cutBase64(value)
	if !ok {
		return value, nil
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", errors.New("it is not valid base64")
	}
	return string(text), nil
}

func notPrintable(r rune) bool { return r < ' ' || r > '~' }

func cutBase64(value string) (string, bool) {
	rest, opens := strings.CutPrefix(value, base64Opener)
	return strings.TrimSuffix(rest, base64Closer), opens && strings.HasSuffix(value, base64Closer)
}

// Value returns the header's value for a call. It is not present where the
// argument is absent or null, or is an object or an array.
func (m HeaderMark) Value(arguments Value) (encoded string, present bool) {
	text, present := headerText(arguments.Get(m.Path...))
	return EncodeHeader(text), present
}

func headerText(argument Value) (string, bool) {
	if n, ok := argument.Int(); ok {
		return strconv.FormatInt(n, 10), true
	}
	switch {
	case argument.IsString():
		return argument.Text(), true
	case !argument.IsSet() || argument.IsObject() || argument.IsArray():
		return "", false
	}
	return string(argument), true
}

// Check compares the values that a request gave for the header with its
// arguments. The error is an *Error with CodeHeaderMismatch, and holds no value.
func (m HeaderMark) Check(arguments Value, values []string) error {
	if fault := m.mismatch(arguments, values); fault != "" {
		return Errorf(CodeHeaderMismatch, "header %s does not match the argument %q: %s",
			m.Header, strings.Join(m.Path, "."), fault)
	}
	return nil
}

func (m HeaderMark) mismatch(arguments Value, values []string) string {
	argument := arguments
	for _, key := range m.Path {
		object := argument.Object()
		argument = object.Get(key)
		if len(object)-len(object.Set(key, nil)) > 1 {
			return "the argument is given twice"
		}
	}
	want, present := headerText(argument)
	switch {
	case len(values) == 0 && present:
		return "the header is missing"
	case len(values) == 0:
		return ""
	case !present:
		return "the argument has no value to mirror"
	case len(values) > 1:
		return "the header is given twice"
	}
	got, err := DecodeHeader(values[0])
	if err != nil {
		return err.Error()
	}
	if got != want && !sameInteger(argument, got) {
		return "their values differ"
	}
	return ""
}

// sameInteger compares by number, so that 42.0 mirrors 42.
func sameInteger(argument Value, header string) bool {
	number, err := Validate([]byte(header))
	a, aOK := argument.Int()
	b, bOK := number.Int()
	return err == nil && aOK && bOK && a == b && max(a, -a) <= maxSafeInteger
}
