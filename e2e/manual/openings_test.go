package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// introduction matches a title that is followed by a sentence, and not by a heading, list, table or code block.
var introduction = regexp.MustCompile("\\A# .+\n\n`?\\pL")

func TestManualPagesOpenWithProseAndAnExample(t *testing.T) {
	const firstScreen = 15 // lines
	// These open with a diagram and with a table of results.
	for _, page := range pages(t) {
		page = filepath.ToSlash(page)
		if !strings.HasPrefix(page, "docs/") {
			continue
		}
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		text := strings.ReplaceAll(string(data), "\r", "")
		if !introduction.MatchString(text) {
			t.Errorf("%s must say what it is for, right under its title", page)
		}
		if before, _, found := strings.Cut(text, "\n```"); !found || strings.Count(before, "\n") > firstScreen {
			t.Errorf("%s needs an example in its first %d lines", page, firstScreen)
		}
	}
}
