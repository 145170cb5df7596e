package tree

import (
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

// The count must agree with the parser on where strings and comments end, or nesting could hide from it.
func FuzzJSONLimits(f *testing.F) {
	for _, seed := range []string{`1`, `"\\"`, `"\"["`, `/*/ " */ {}`, "// \" \n[]"} {
		f.Add(seed)
	}
	deep := strings.Repeat("[", MaxDepth+2) + strings.Repeat("]", MaxDepth+2)
	f.Fuzz(func(t *testing.T, first string) {
		_, err := checkJSONLimits([]byte("[" + first + "," + deep + "]"))
		if _, invalid := hujson.Parse([]byte(first)); invalid == nil && err == nil {
			t.Errorf("the nesting after %q was missed", first)
		}
	})
}
