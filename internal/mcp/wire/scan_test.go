package wire_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestASpecialByteCountsAtEveryPlaceInABlock(t *testing.T) {
	for _, special := range []string{`"`, `\`, `\"`, `\\`, `\n`, `\x`, `\u00eF`, `\u00g9`, `\u_0e9`, "\n", "\x00", "\x1f", "é"} {
		for before := range 40 {
			for after := range 20 {
				data := []byte(`"` + strings.Repeat("a", before) + special + strings.Repeat("z", after) + `"`)
				if _, err := wire.Validate(data); (err == nil) != json.Valid(data) {
					t.Fatalf("Validate(%q) = %v, and encoding/json disagrees", data, err)
				}
			}
		}
	}
}

func BenchmarkValidateText(b *testing.B) {
	for name, piece := range map[string]string{
		"lines":   `One line of plain text, repeated until the blob is long enough.\n`,
		"base64":  `QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo0`,
		"json":    `{\"id\": 17, \"title\": \"Renew the certificate\"},\n`,
		"unicode": `\u65e5\u672c\u8a9e`,
	} {
		b.Run(name, func(b *testing.B) {
			data := []byte(`"` + strings.Repeat(piece, 1<<20/len(piece)) + `"`)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := wire.Validate(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
