package declared

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// wrapper is the field that holds JSON other than an object, since structured content must be one.
const wrapper = "result"

var errTooLong = errors.New("the output is too long")

func structuredSchema(schema wire.Value) wire.Value {
	if schema == nil || schema.Get("type").Is("object") {
		return published(schema)
	}
	return wire.Object{}.Set("type", wire.String("object")).
		Set("properties", wire.EmptyObject.With(wrapper, schema.Without("$defs"))).
		Set("required", wire.Array(wire.String(wrapper))).Set("$defs", schema.Get("$defs")).Encode()
}

// readLimited reads output up to the tool's limit, and gives text in a declared charset as UTF-8.
// Past the limit, it returns the start with errTooLong.
func (l *Link) readLimited(t *tool, r io.Reader, charset string) ([]byte, error) {
	output, err := io.ReadAll(io.LimitReader(r, t.MaxOutput+1))
	if err == nil && int64(len(output)) > t.MaxOutput {
		err = errTooLong
	}
	var unreadable error
	if charset != "" && len(output) > 0 && mediaType(output) == "" { // some servers declare one for a picture
		output, unreadable = decode(output, charset)
	}
	if err == nil {
		return output, unreadable
	}
	// The cut may have halved a credential, which would then go unrecognised.
	return []byte(l.server.Live().Start(string(output))), err
}

// decode returns text as it was beside an error.
func decode(text []byte, charset string) ([]byte, error) {
	declared, err := htmlindex.Get(charset)
	if err != nil || declared == encoding.Replacement {
		return text, fmt.Errorf("the request was made, but its reply is in the unknown charset %q; ask for UTF-8 in the tool's headers", charset)
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), text)
	return text, err
}

// failure also keeps out the secrets that might be ids, such as the end of a
// webhook's URL: an error page quotes them, and nobody needs them from there.
func (l *Link) failure(cause error, output string) wire.Value {
	keys := slices.DeleteFunc(slices.Clone(l.server.Secrets), func(secret string) bool { return !redact.IsCredential("key", secret) })
	return wire.ErrorResult(redact.Live(keys...).Text(strings.TrimSpace(cause.Error() + "\n" + output)))
}

func (l *Link) result(t *tool, output []byte, err error) wire.Value {
	if block := mediaBlock(output); block != nil && err == nil && t.Output == nil {
		return wire.EmptyObject.With("content", wire.Array(block))
	}
	text, value := readOutput(output)
	if t.Output.Get("type").Is("string") && !value.IsString() { // a text may happen to be JSON, as 1.2 is
		value = wire.String(text)
	}
	switch {
	case errors.Is(err, errTooLong):
		err = fmt.Errorf("the output passed %d bytes, so the call was stopped; ask for less, or raise tools.%s.max_output", t.MaxOutput, t.Key)
	case err != nil || t.Output == nil:
	case value == nil:
		err = errors.New("the tool ran, but its output is not the JSON that it declares")
	default:
		if mismatch := t.output().CheckAll(value); mismatch != nil {
			err = fmt.Errorf("the tool ran, but its output does not fit its schema: %w", mismatch)
		}
	}
	if err != nil {
		return l.failure(err, text)
	}
	if text == "" {
		text = "Done, with no output." // some providers refuse an empty text
	}
	result := wire.EmptyObject.With("content", wire.Array(wire.TextBlock(text)))
	switch {
	case value.IsObject():
		return result.With("structuredContent", value)
	case value.IsArray() || t.Output != nil:
		return result.With("structuredContent", wire.EmptyObject.With(wrapper, value))
	}
	return result
}

// readOutput returns output as text and, if that is JSON, as a value.
func readOutput(output []byte) (string, wire.Value) {
	text := strings.ToValidUTF8(string(fsutil.Decode(output)), "\uFFFD")
	value, err := wire.Validate([]byte(strings.TrimSpace(text)))
	if err != nil {
		return text, nil
	}
	value = value.Compact()
	if value.IsObject() || value.IsArray() || value.IsString() {
		text = string(value) // indentation only costs tokens
	}
	return text, value
}

// mediaType is empty for output that is no picture or sound.
func mediaType(output []byte) string {
	mimeType := http.DetectContentType(output)
	if !strings.HasPrefix(mimeType, "image/") && !strings.HasPrefix(mimeType, "audio/") || utf8.Valid(output) { // a text may start with "BM" or "ID3"
		return ""
	}
	return mimeType
}

// mediaBlock returns nil for output that is no picture or sound.
func mediaBlock(output []byte) wire.Value {
	mimeType := mediaType(output)
	if mimeType == "" {
		return nil
	}
	kind, _, _ := strings.Cut(mimeType, "/")
	return wire.Object{}.Set("type", wire.String(kind)).Set("mimeType", wire.String(mimeType)).
		Set("data", wire.String(base64.StdEncoding.EncodeToString(output))).Encode()
}
