package tokens

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestCount(t *testing.T) {
	for text, want := range map[string]int{
		"":                             0,
		"hello world":                  2,
		"tiktoken is great!":           6,
		"antidisestablishmentarianism": 6,
		"お誕生日おめでとう":                    8, // 9 in cl100k
	} {
		if got := Count(text); got != want {
			t.Errorf("Count(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestCountTakesAnyText(t *testing.T) {
	for _, text := range []string{"\xff\xfe", wire.Value(`"\ud83d"`).Text(), "<|endoftext|>", strings.Repeat("a", 1<<16)} {
		if got := Count(text); got < 1 || got > 3*len(text) {
			t.Errorf("Count(%.20q) = %d", text, got)
		}
	}
}

func TestToolCountsWhatAModelReads(t *testing.T) {
	const schema = `{"type":"object","properties":{"où":{"enum":["<a>",1.50]}}}`
	want := Count("find") + Count("Find a café.") + Count(schema)
	for _, definition := range []string{
		`{"name":"find","description":"Find a café.","inputSchema":` + schema + `}`,
		`{"name":"find","title":"Unread","_meta":{"a":1},"description":"Find a caf\u00e9.",
		  "inputSchema": { "type": "object", "properties": {"o\u00f9": {"enum": [ "\u003ca\u003e", 1.50 ]}} }}`,
	} {
		if got := Tool(wire.Value(definition)); got != want {
			t.Errorf("Tool(%s) = %d, want %d", definition, got, want)
		}
	}
	if got := Tool(wire.Value(`{"name":"find"}`)); got != 1 {
		t.Errorf("a bare name costs %d, want 1", got)
	}
}
