package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// MaxDepth is how deeply a message may nest arrays and objects.
const MaxDepth = 1000

// A SyntaxError says where and why some bytes are not JSON.
type SyntaxError struct {
	Offset int
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset, e.Reason)
}

// Validate checks that data is one JSON value (RFC 8259) and returns it without the
// space around it. Like JavaScript, it allows repeated keys and half a
// surrogate pair; it does not look at the encoding of strings.
func Validate(data []byte) (Value, error) {
	start := skipSpace(data, 0)
	end, err := scanValue(data, start, 0)
	if err == nil {
		err = expectEnd(data, end)
	}
	if err != nil {
		return nil, err
	}
	return data[start:end:end], nil
}

func expectEnd(data []byte, i int) error {
	i = skipSpace(data, i)
	if i < len(data) {
		return &SyntaxError{i, "text follows the value"}
	}
	return nil
}

func unexpected(data []byte, i int, want string) error {
	if i >= len(data) {
		return &SyntaxError{len(data), "it ends where " + want + " should be"}
	}
	return &SyntaxError{i, "expected " + want}
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\r' || data[i] == '\t') {
		i++
	}
	return i
}

// scanValue checks the value that starts at i and returns where it ends.
func scanValue(data []byte, i, depth int) (int, error) {
	if i >= len(data) {
		return 0, unexpected(data, i, "a value")
	}
	switch data[i] {
	case '"':
		return scanString(data, i)
	case '{', '[':
		return scanContainer(data, i, depth+1, nil)
	case 't':
		return scanWord(data, i, "true")
	case 'f':
		return scanWord(data, i, "false")
	case 'n':
		return scanWord(data, i, "null")
	}
	return scanNumber(data, i)
}

// scanContainer checks an object or an array, and shows visit an object's members.
func scanContainer(data []byte, i, depth int, visit func(Member)) (int, error) {
	if depth > MaxDepth {
		return 0, &SyntaxError{i, fmt.Sprintf("it nests deeper than %d levels", MaxDepth)}
	}
	closer := data[i] + 2 // in ASCII, '}' and ']' stand two after their openers
	i = skipSpace(data, i+1)
	if i < len(data) && data[i] == closer {
		return i + 1, nil
	}
	for {
		var key Value
		if closer == '}' {
			if i >= len(data) || data[i] != '"' {
				return 0, unexpected(data, i, "a key in double quotes")
			}
			end, err := scanString(data, i)
			if err != nil {
				return 0, err
			}
			key = data[i:end:end]
			i = skipSpace(data, end)
			if i >= len(data) || data[i] != ':' {
				return 0, unexpected(data, i, "a colon")
			}
			i = skipSpace(data, i+1)
		}
		end, err := scanValue(data, i, depth)
		if err != nil {
			return 0, err
		}
		if visit != nil {
			visit(Member{key, data[i:end:end]})
		}
		i = skipSpace(data, end)
		switch {
		case i < len(data) && data[i] == ',':
			i = skipSpace(data, i+1)
		case i < len(data) && data[i] == closer:
			return i + 1, nil
		default:
			return 0, unexpected(data, i, "a comma or "+string(closer))
		}
	}
}

// specialBytes sets the top bit of the first quote, backslash or control
// character among eight bytes. Bits after the first mean nothing.
func specialBytes(word uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// Flipping bit 1 moves the quote to 0x20, right above the control characters.
	return (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & tops
}

// scanString reads sixteen bytes at a time, since large results are mostly text.
func scanString(data []byte, i int) (int, error) {
	for i++; ; {
		for ; i+16 <= len(data); i += 16 {
			block := (*[16]byte)(data[i:])
			if found := specialBytes(binary.LittleEndian.Uint64(block[:8])); found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
			if found := specialBytes(binary.LittleEndian.Uint64(block[8:])); found != 0 {
				i += 8 + bits.TrailingZeros64(found)/8
				break
			}
		}
		switch {
		case i >= len(data):
			return 0, unexpected(data, i, "a closing quote")
		case data[i] == '"':
			return i + 1, nil
		case data[i] < ' ':
			return 0, &SyntaxError{i, "a control character in a string must be escaped"}
		case data[i] != '\\':
			i++
		case i+1 < len(data) && unescaped[data[i+1]] != 0:
			i += 2
		default:
			if _, ok := UnicodeEscape(data[i:]); !ok {
				return 0, &SyntaxError{i, "unknown escape in a string"}
			}
			i += 6
		}
	}
}

func scanWord(data []byte, i int, word string) (int, error) {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end, nil
	}
	return 0, unexpected(data, i, "a value")
}

func scanNumber(data []byte, i int) (end int, err error) {
	if data[i] == '-' {
		i++
	}
	if i < len(data) && data[i] == '0' {
		i++
	} else if i, err = scanDigits(data, i, "a value"); err != nil {
		return 0, err
	}
	if i < len(data) && data[i] == '.' {
		if i, err = scanDigits(data, i+1, "a digit"); err != nil {
			return 0, err
		}
	}
	if i < len(data) && data[i]|0x20 == 'e' {
		i++
		if i < len(data) && (data[i] == '+' || data[i] == '-') {
			i++
		}
		return scanDigits(data, i, "a digit")
	}
	return i, nil
}

func scanDigits(data []byte, start int, want string) (int, error) {
	i := start
	for i < len(data) && data[i]-'0' < 10 {
		i++
	}
	if i == start {
		return 0, unexpected(data, i, want)
	}
	return i, nil
}

// skipValue finds the end of a value that is known to be valid. On other
// input it gives some offset after i, and never panics.
func skipValue(data []byte, i int) int {
	for depth := 0; i < len(data); {
		switch data[i] {
		case '"':
			i = skipString(data, i)
		case '{', '[':
			depth++
			i++
		case '}', ']':
			depth--
			i++
		default:
			for i++; depth == 0 && i < len(data) && data[i] > ' ' && data[i] != ',' && data[i] != '}' && data[i] != ']'; {
				i++
			}
		}
		if depth <= 0 {
			break
		}
	}
	return i
}

func skipString(data []byte, start int) int {
	i := start + 1
	// Most strings are keys, which end before a call to IndexByte would pay.
	for ; i <= start+16 && i+8 <= len(data); i += 8 {
		if found := specialBytes(binary.LittleEndian.Uint64(data[i:])); found != 0 {
			i += bits.TrailingZeros64(found) / 8
			if data[i] == '"' {
				return i + 1
			}
			break
		}
	}
	for ; ; i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return len(data)
		}
		i += n
		backslashes := 0
		for i-backslashes-1 > start && data[i-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}
