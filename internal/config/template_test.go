package config

import (
	"slices"
	"testing"
)

func TestParseTemplate(t *testing.T) {
	for text, want := range map[string]Template{
		"":                 nil,
		"{{a}}":            {{Param: "a"}},
		"-n={{ a_b-1 }}!":  {{Text: "-n="}, {Param: "a_b-1"}, {Text: "!"}},
		"{{{a}}}":          {{Text: "{"}, {Param: "a"}, {Text: "}"}},
		"{{{{a}}":          {{Text: "{{a}}"}},
		`C:\x\{{a}}{{b}}`:  {{Text: `C:\x\`}, {Param: "a"}, {Param: "b"}},
		"{{.State}} {{}}":  {{Text: "{{.State}} {{}}"}},
		"{{json .}} {{a} ": {{Text: "{{json .}} {{a} "}},
	} {
		if got := ParseTemplate(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// What a variable holds is written into a template, and must come back as plain text.
func FuzzTemplate(f *testing.F) {
	for _, seed := range [][2]string{{"a{{b}}c", "{{b}}"}, {"{{{{{{a}}}", "{"}, {"{{ a }}{{", "{{{a}}"}, {"${{é}}", "{{{"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, held string) {
		for _, want := range []Template{ParseTemplate(text), {{Text: "x" + held}, {Param: "p"}, {Text: held + "x"}}} {
			if got := ParseTemplate(want.String()); !slices.Equal(got, want) {
				t.Errorf("%q reads back as %q", want, got)
			}
		}
	})
}
