package codemode

import (
	"strings"
	"testing"
)

// Marking BigInts may add an n here and there, and must not break what compiled.
func FuzzCompile(f *testing.F) {
	f.Add("return {12345678901234567890: '😀', a: 0x12345678901234567890, b: 1.12345678901234567890, c: 12_345_678_901_234_567}")
	f.Add("```ts\nlet a12345678901234567890: 12345678901234567890 = `${12345678901234567890}12345678901234567890`\n```")
	f.Add("'\u2028'; return 12345678901234567890")
	f.Fuzz(func(t *testing.T, source string) {
		plain := &program{source: source}
		if strings.ContainsAny(source, "\r") || plain.transform(withoutFence(source)) != nil {
			return
		}
		if _, err := compile(source); err != nil {
			t.Errorf("%q: %v", source, err)
		}
	})
}
