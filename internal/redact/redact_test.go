package redact

import (
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/wire"
)

func TestRedaction(t *testing.T) {
	r := New(`p"w/é&d x`, "abcdefgh", "efghijkl", "name-123").
		WithHidden([]wire.Value{wire.Value(`{"a":[1,".",true,"text",4711]}`)})
	for body, want := range map[string]string{
		`{"a":"p\"w\/\u00E9\u0026d x!"}`:        `{"a":"[redacted]!"}`,
		`["{\"a\":\"p\\\"w/\\u00e9&d x\"}"]`:    `["{\"a\":\"[redacted]\"}"]`,
		`"?k=p%22w%2F%C3%A9%26d+x"`:             `"?k=[redacted]"`,
		`{"abcdefghijkl":1}`:                    `{"[redacted]":1}`,
		`"\name-123"`:                           `"\name-123"`,
		`[4711,47110,"id 4711.",1,"a.b",true]`:  `["[redacted]",47110,"id [redacted].",1,"a.b",true]`,
		`{"type":"text","text":"context text"}`: `{"type":"text","text":"context [redacted]"}`,
	} {
		if got, cut := r.Body(wire.Value(body), false, 100); got != want || cut {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	r := New("QZ\"😀éQZ", "987654321")
	const body = `["a QZ\"😀éQZ b","QZ\"\ud83d\ude00\u00e9QZ","QZ\\\"\\ud83d\\ude00\\u00e9QZ",987654321]`
	for limit := 1; limit < len(body); limit++ {
		got, cut := r.Body(wire.Value(body), false, limit)
		if brief := r.Brief("a QZ\"😀éQZ 987654321", limit); !cut || len(got) > limit || strings.ContainsAny(got+brief, "Q9") {
			t.Errorf("at %d: %s and %s", limit, got, brief)
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add(`{"a":["sec\"ret",12345,"\ud83d\ude00"]}`, `sec"ret`, uint8(20))
	f.Fuzz(func(t *testing.T, text, secret string, limit uint8) {
		body, err := wire.Validate([]byte(text))
		if err != nil {
			return
		}
		r := New(secret)
		if got, _ := r.Body(body, false, int(limit)); len(got) > int(limit) || !utf8.ValidString(got) {
			t.Errorf("cut to %q", got)
		}
		whole, _ := r.Body(body, false, math.MaxInt)
		if _, err := wire.Validate([]byte(whole)); err != nil {
			t.Errorf("%q: %v", whole, err)
		}
	})
}
