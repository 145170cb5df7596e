package wire_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var fuzzSeeds = []string{
	`{"jsonrpc":"2.0","id":1,"method":"a","params":{"x":[1,2.5e-3,null,true],"x":"\ud83d"}}`,
	"{\"result\":{\"a\\\\\":9007199254740993},\r\n \"jsonrpc\":\"2.0\",\"\\u0069d\":\"7\",\"more\":[]}",
	`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"é\ud83d\ude00"}}`,
	` { "a" : { "b" : [ "]" , {} ] } , "\u0061" : -0 } `, `[1,]`, `"eight by\u0041tes\\"`, `01`, `"\u+123"`,
}

// decoded is what encoding/json, the oracle, makes of data.
func decoded(t *testing.T, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || !json.Valid(data) {
		t.Fatalf("%q is not JSON: %v", data, err)
	}
	return value
}

func wantDecoded(t *testing.T, what string, got []byte, want any) {
	t.Helper()
	if !reflect.DeepEqual(decoded(t, got), want) {
		t.Fatalf("%s = %s, want %#v", what, got, want)
	}
}

func FuzzValidate(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := wire.Validate(data)
		if err != nil && strings.Contains(err.Error(), "nests deeper") {
			return
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("Validate(%q) = %v, and encoding/json disagrees", data, err)
		}
		var compact bytes.Buffer
		if json.Compact(&compact, data) == nil && !bytes.Equal(value.Compact(), compact.Bytes()) {
			t.Fatalf("Compact = %s, want %s", value.Compact(), &compact)
		}
		if value.IsArray() {
			wantDecoded(t, "Items", wire.Array(value.Items()...), decoded(t, data))
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := wire.Parse(bytes.Clone(data))
		if err != nil {
			if (wire.CodeOf(err) == wire.CodeParse) == json.Valid(data) && !strings.Contains(err.Error(), "nests deeper") {
				t.Fatalf("Parse(%q) = code %d, %v", data, wire.CodeOf(err), err)
			}
			decoded(t, wire.Failure(m.ID, err).AppendTo(nil))
			return
		}
		out := m.AppendTo(nil)
		if bytes.ContainsAny(out, "\r\n") {
			t.Fatalf("%q is not one line", out)
		}
		want, _ := decoded(t, data).(map[string]any)
		got, _ := decoded(t, out).(map[string]any)
		if m.IsReply() {
			delete(want, "params")
		}
		for key := range want {
			if !reflect.DeepEqual(got[key], want[key]) {
				t.Fatalf("%q changed between %s and %s", key, data, out)
			}
		}
	})
}

func FuzzSplice(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed), "a", "a \"text\"\n\x01é")
	}
	f.Fuzz(func(t *testing.T, data []byte, key, text string) {
		value, err := wire.Validate(data)
		// The oracle turns whatever is not UTF-8 into U+FFFD.
		if err != nil || !value.IsObject() || !utf8.ValidString(text) || strings.ContainsRune(key, utf8.RuneError) {
			return
		}
		before := string(data)
		want, _ := decoded(t, data).(map[string]any)
		if member, present := want[key]; present {
			wantDecoded(t, "Get", value.Get(key), member)
		} else if value.Get(key) != nil {
			t.Fatalf("Get(%q) found %s in %s", key, value.Get(key), data)
		}
		want[key] = text
		with := value.With(key, wire.String(text))
		if wantDecoded(t, "With", with, want); with.Get(key).Text() != text {
			t.Fatalf("%q did not come back from %s", text, with)
		}
		delete(want, key)
		if wantDecoded(t, "Without", value.Without(key), want); string(data) != before {
			t.Fatal("an edit changed its input")
		}
	})
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{`plain`, `\ud83d\ude00\ud83d`, `\udc00\ud800x`, `\/\b\f\u0000é`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, inner string) {
		decoded(t, wire.String(inner))
		value, err := wire.Validate([]byte(`"` + inner + `"`))
		if err != nil || !utf8.ValidString(inner) {
			return
		}
		text := value.Text()
		again := wire.String(text)
		if wantDecoded(t, "String", again, decoded(t, value)); again.Text() != text || !value.Is(text) {
			t.Fatalf("%s became %s", value, again)
		}
	})
}

func TestParseRefusesWithTheID(t *testing.T) {
	for input, cause := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"method":"a","method":"b"}`:                  "twice",
		`{"jsonrpc":"2.0","id":7,"method":"a","Method":"b"}`:                  "lower case",
		`{"jsonrpc":"1.0","id":7,"method":"a"}`:                               `"2.0"`,
		`{"jsonrpc":"2.0","id":7,"method":"a","params":[]}`:                   "an object",
		`{"jsonrpc":"2.0","id":7}`:                                            "needs one of",
		`{"jsonrpc":"2.0","id":7,"result":` + strings.Repeat("[", 2000) + "}": "nests deeper",
	} {
		if m, err := wire.Parse([]byte(input)); err == nil || !strings.Contains(err.Error(), cause) || string(m.ID) != "7" {
			t.Errorf("Parse(%.60s) = id %s, %v; want id 7 and %q", input, m.ID, err, cause)
		}
	}
}

func TestEditsKeepOrderAndSpelling(t *testing.T) {
	value := wire.Value(`{"z":9007199254740993,"k":1,"s":"\ud83d","\u006b":2,"n":{"a":1.0}}`)
	got := value.With("k", wire.True).WithPath([]string{"n", "b"}, wire.Null).MergePatch(wire.Value(`{"n":{"c":3,"b":null}}`))
	if want := `{"z":9007199254740993,"k":true,"s":"\ud83d","n":{"a":1.0,"c":3}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzComparisons holds the short cuts of Is and IsFold to the decoded text.
func FuzzComparisons(f *testing.F) {
	for _, seed := range [][2]string{
		{"", ""}, {"name", "Name"}, {`\u006eame`, "name"}, {`\u004eame`, "name"}, {"\u212aey", "key"}, {"set", "\u017fet"},
		{`a\n`, `a\n`}, {`\\`, `\`}, {"[", "{"}, {"", `"`}, {"name", "nam"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, inner, text string) {
		value, err := wire.Validate([]byte(`"` + inner + `"`))
		if err != nil {
			return
		}
		if value.Is(text) != (value.Text() == text) || value.IsFold(text) != strings.EqualFold(value.Text(), text) {
			t.Fatalf("%s against %q: Is %v, IsFold %v", value, text, value.Is(text), value.IsFold(text))
		}
	})
}
