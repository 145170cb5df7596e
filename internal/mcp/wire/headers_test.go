package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestHeaderMarks(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"A"}`
	for _, test := range []struct{ schema, marks, fault string }{
		{`{"properties":{"a":{"type":"string"}}}`, "[]", ""},
		{`{"properties":{"a":{"properties":{"b":{"type":"integer","x-mcp-header":"my-id"}}}}}`, "[{Mcp-Param-My-Id [a b]}]", ""},
		{`{"properties":{"a":{"type":["boolean","null"],"x\u002dmcp-header":"A"}}}`, "[{Mcp-Param-A [a]}]", ""},
		{`{"properties":{"x-mcp-header":{"default":{"x-mcp-header":""}}}}`, "[]", ""},
		{`{"properties":{"a":{"type":"string","x-mcp-header":""}}}`, "[]", "header name"},
		{`{"properties":{"a":{"type":"string","x-mcp-header":"a\r\nb"}}}`, "[]", "header name"},
		{`{"properties":{"a":{"type":"string","x-mcp-header":7}}}`, "[]", "header name"},
		{`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`, "[]", "not a string"},
		{`{"properties":{"a":` + marked + `,"b":{"type":"string","x-mcp-header":"a"}}}`, "[{Mcp-Param-A [a]}]", "twice"},
		{`{"properties":{"a":{"items":` + marked + `}}}`, "[]", "alone"},
		{`{"anyOf":[{"properties":{"a":` + marked + `}}]}`, "[]", "alone"},
		{`{"$defs":{"a":` + marked + `}}`, "[]", "alone"},
		{marked, "[]", "alone"},
	} {
		marks, err := wire.HeaderMarks(wire.Value(test.schema))
		if fmt.Sprint(marks) != test.marks || (err == nil) != (test.fault == "") || !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Errorf("%s: got %v, %v; want %s, %q", test.schema, marks, err, test.marks, test.fault)
		}
		mended := wire.WithoutInvalidMarks(wire.Value(test.schema))
		if marks, err = wire.HeaderMarks(mended); err != nil || fmt.Sprint(marks) != test.marks {
			t.Errorf("%s: mended to %s, which gives %v, %v", test.schema, mended, marks, err)
		}
	}
}

func TestHeaderEncoding(t *testing.T) {
	for text, want := range map[string]string{
		"us-west1":           "us-west1",
		"a b":                "a b",
		"Hello, 世界":          "=?base64?SGVsbG8sIOS4lueVjA==?=",
		" padded ":           "=?base64?IHBhZGRlZCA=?=",
		"line1\nline2":       "=?base64?bGluZTEKbGluZTI=?=",
		"=?base64?literal?=": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",
		"=?BASE64?YQ==?=":    "=?BASE64?YQ==?=",
	} {
		if got := wire.EncodeHeader(text); got != want {
			t.Errorf("EncodeHeader(%q) = %q, want %q", text, got, want)
		}
	}
	for _, bad := range []string{"=?base64?*?=", "=?base64?YQ?=", "=?base64?=", "é", "a\nb"} {
		if text, err := wire.DecodeHeader(bad); err == nil {
			t.Errorf("DecodeHeader(%q) = %q, want an error", bad, text)
		}
	}
}

func FuzzHeaderEncoding(f *testing.F) {
	for _, seed := range []string{"", "plain", "\t", "=?base64?=", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := wire.DecodeHeader(wire.EncodeHeader(text)); got != text || err != nil {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestHeaderMarkCheck(t *testing.T) {
	mark := wire.HeaderMark{Header: "Mcp-Param-A", Path: []string{"a"}}
	for _, test := range []struct {
		arguments string
		values    []string
		ok        bool
	}{
		{`{}`, nil, true},
		{`{"a":null}`, nil, true},
		{`{"a":""}`, []string{""}, true},
		{`{"a":"é"}`, []string{"=?base64?w6k=?="}, true},
		{`{"a":4.2e1}`, []string{"42"}, true},
		{`{"a":42}`, []string{"42.0"}, true},
		{`{"a":false}`, []string{"false"}, true},
		{`{"a":"42"}`, []string{"42.0"}, false},
		{`{"a":"x"}`, nil, false},
		{`{"a":"x"}`, []string{"X"}, false},
		{`{"a":"x"}`, []string{"x", "y"}, false},
		{`{"a":"y","a":"x"}`, []string{"x"}, false},
		{`{}`, []string{"x"}, false},
	} {
		arguments := wire.Value(test.arguments)
		err := mark.Check(arguments, test.values)
		if (err == nil) != test.ok || err != nil && wire.CodeOf(err) != wire.CodeHeaderMismatch {
			t.Errorf("%s with %q: %v", arguments, test.values, err)
		}
		value, present := mark.Value(arguments)
		if test.ok && (present != (test.values != nil) || present && mark.Check(arguments, []string{value}) != nil) {
			t.Errorf("%s: our own header %q, %v does not pass", arguments, value, present)
		}
	}
}
