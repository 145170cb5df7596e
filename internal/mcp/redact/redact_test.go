package redact

import (
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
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
func TestLiveChangesOnlyTheCredential(t *testing.T) {
	r := Live("ab/cd&ef", "tok-4711-abcdefgh")
	for result, want := range map[string]string{
		`{"a": ["ab/cd&ef"], "n": 1.0}`:              `{"a": ["@"], "n": 1.0}`,
		`"\u00e9\/ ab\/cd\u0026ef \ud83d\n"`:         `"\u00e9\/ @ \ud83d\n"`,
		`{"ab/cd&ef":true}`:                          `{"@":true}`,
		`"{\"a\":\"ab\\/cd\\u0026ef\"}"`:             `"{\"a\":\"@\"}"`,
		`"\u0074ok\u002d4711-abcdefgh"`:              `"@"`,
		`"?k=ab%2Fcd%26ef&x=tok-4711-abcdefgh"`:      `"?k=@&x=@"`,
		`{"password":"hunter2","a":"[redacted] ab"}`: `{"password":"hunter2","a":"[redacted] ab"}`,
	} {
		if got, want := r.JSON(wire.Value(result)), strings.ReplaceAll(want, "@", Marker); string(got) != want {
			t.Errorf("%s: got %s, want %s", result, got, want)
		}
	}
}

var ordinaryResult = wire.Value(`{"content":[{"type":"text","text":"` + strings.Repeat(`The quick brown fox \u003cjumps\u003e over 13 lazy dogs: see https://example.com/a?b=c.\n`, 100) + `"}]}`)

func TestNothingFoundAllocatesNothing(t *testing.T) {
	r := Live("ghp_0123456789abcdefghij", "Tr0ub4dor&3")
	if allocs := testing.AllocsPerRun(10, func() { r.JSON(ordinaryResult); HasMarker(ordinaryResult) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestHasMarker(t *testing.T) {
	for arguments, want := range map[string]bool{
		`{"a":["x ` + Marker + `"]}`: true, `{"` + Marker + `":1}`: true, `"%5Bredacted-by-maitre%5D"`: true, `"[\u0072edacted-by-maitre]"`: true,
		`"[redacted]"`: false, `"redacted by maitre \u0041"`: false, ``: false,
	} {
		if HasMarker(wire.Value(arguments)) != want {
			t.Errorf("%s: want %t", arguments, want)
		}
	}
}

func BenchmarkLive(b *testing.B) {
	r := Live("ghp_0123456789abcdefghij")
	b.SetBytes(int64(len(ordinaryResult)))
	for b.Loop() {
		r.JSON(ordinaryResult)
	}
}
