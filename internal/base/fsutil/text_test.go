package fsutil

import "testing"

func TestAnEditedTextKeepsItsEncoding(t *testing.T) {
	for original, want := range map[string]string{
		"a": "é", "\xEF\xBB\xBFa": "\xEF\xBB\xBFé", "\xFF\xFEa\x00": "\xFF\xFE\xE9\x00", "\xFE\xFF\x00a": "\xFE\xFF\x00\xE9",
	} {
		if got := Decode([]byte(original)); string(got) != "a" {
			t.Errorf("%q is read as %q", original, got)
		}
		if got := EncodeLike([]byte(original), []byte("é")); string(got) != want {
			t.Errorf("%q is edited to %q, want %q", original, got, want)
		}
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	for data, refused := range map[string]bool{"a\x00b\x00": true, "caf\xE9": true, "\xEF\xBB\xBFcaf\xE9": true, "a\uFFFD": false, "": false} {
		if _, err := Text([]byte(data)); refused != (err != nil) {
			t.Errorf("%q: got %v", data, err)
		}
	}
}
