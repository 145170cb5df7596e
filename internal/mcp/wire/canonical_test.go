package wire

import "testing"

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		`{ "b": [1.0, {}, [], ","], "\u0061": "\u003c\/\b\ud83d" }`: `{"a":"</\u0008\ud83d","b":[1.0,{},[],","]}`,
		`{"b":2,"a":null,"b":1}`:                                    `{"a":null,"b":2,"b":1}`,
	} {
		if got := Value(text).Canonical(); string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
