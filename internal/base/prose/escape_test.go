package prose

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestEscape(t *testing.T) {
	const ordinary = "café 👩\u200d💻 ❤\ufe0f\u200d🔥 שלום\u200f می\u200cرود 1\u00a0km"
	for _, c := range []struct{ in, lines, line string }{
		{ordinary, ordinary, ordinary},
		{"a\n\tb\r\n", "a\n\tb\r\n", `a\n\tb\r\n`},
		{"safe\rnot\u2028", `safe\rnot\u2028`, `safe\rnot\u2028`},
		{"\x1b]0;x\a\u009b2J\x7f", `\x1b]0;x\a\u009b2J\x7f`, `\x1b]0;x\a\u009b2J\x7f`},
		{"\u202eab\U000E0041\x9b", `\u202eab\U000e0041\x9b`, `\u202eab\U000e0041\x9b`},
		{"a\u200bb\u200dc\u3164\U000E0100", `a\u200bb\u200dc\u3164\U000e0100`, `a\u200bb\u200dc\u3164\U000e0100`},
		{"\u200d\u200d", "\u200d" + `\u200d`, `\u200d\u200d`},
	} {
		if lines, line := EscapeLines(c.in), Escape(c.in); lines != c.lines || line != c.line {
			t.Errorf("%q gives %q and %q, want %q and %q", c.in, lines, line, c.lines, c.line)
		}
	}
	if got, want := EscapeJSON("\"é\u200d\u00a0\u2800\U000E0041\""), `"é\u200d\u00a0\u2800\udb40\udc41"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzEscape(f *testing.F) {
	f.Add("a\r\n\x1b[2J\u009b\u202e\U000E0041\x7f")
	f.Add("\xed\xa0\xbd")
	f.Fuzz(func(t *testing.T, text string) {
		misleads := func(c rune) bool { return unicode.IsControl(c) || Hidden('é', c) }
		if line := Escape(text); !utf8.ValidString(line) || strings.ContainsFunc(line, misleads) {
			t.Errorf("Escape(%q) = %q", text, line)
		}
		encoded, _ := json.Marshal(text)
		escaped := EscapeJSON(string(encoded))
		var decoded string
		if err := json.Unmarshal([]byte(escaped), &decoded); err != nil || strings.ContainsFunc(escaped, invisible) || utf8.ValidString(text) && decoded != text {
			t.Errorf("EscapeJSON(%s) = %q, %v", encoded, escaped, err)
		}
	})
}
