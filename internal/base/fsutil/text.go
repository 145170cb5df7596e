package fsutil

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8. A byte order mark, which it drops, says if data is UTF-16.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // none of its decoders fails
	return text
}

// EncodeLike undoes Decode, so that an edited file keeps the encoding and the mark of the original.
func EncodeLike(original, text []byte) []byte {
	for mark, encoder := range map[string]transform.Transformer{
		"\xEF\xBB\xBF": transform.Nop,
		"\xFF\xFE":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder(),
		"\xFE\xFF":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder(),
	} {
		if bytes.HasPrefix(original, []byte(mark)) {
			text, _, _ = transform.Append(encoder, []byte(mark), text) // none of these fails
		}
	}
	return text
}

// Text returns a text file's content with "\n" for line ends. It refuses a binary
// file, or one in another encoding, and then returns the text before the fault.
func Text(data []byte) (string, error) {
	text := strings.ReplaceAll(strings.ReplaceAll(string(Decode(data)), "\r\n", "\n"), "\r", "\n")
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return text[:i], errors.New("the text is neither UTF-8 nor UTF-16 with a byte order mark; save the file as UTF-8")
		}
	}
	return text, nil
}

// ReadText is ReadFile followed by Text. Its error leaves out the path.
func ReadText(path string) (string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	return Text(data)
}
