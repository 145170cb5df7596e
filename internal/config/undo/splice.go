package undo

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/maitre-mcp/maitre/internal/config"
)

// A splice puts Text in the place of the bytes from Start up to End.
type splice struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  []byte `json:"text"`
}

func applySplices(data []byte, splices []splice) []byte {
	out, at := []byte{}, 0
	for _, s := range splices {
		out, at = append(append(out, data[at:s.Start]...), s.Text...), s.End
	}
	return append(out, data[at:]...)
}

// splicesBack returns what turns After into Before, one splice for each run of changed lines.
// It returns nil where udiff gives up, after some hundred lines: a splice would then hold
// lines that the edit left alone. Such an edit is reverted key by key.
func splicesBack(change *config.Change) []splice {
	after := string(change.After)
	var splices []splice
	for _, edit := range udiff.Lines(after, string(change.Before)) {
		if shareLine(after[edit.Start:edit.End], edit.New) {
			return nil
		}
		splices = append(splices, trimmed(change.After, splice{edit.Start, edit.End, []byte(edit.New)}))
	}
	return splices
}

func shareLine(a, b string) bool {
	lines := slices.Sorted(strings.Lines(a))
	return slices.ContainsFunc(slices.Collect(strings.Lines(b)), func(line string) bool {
		_, shared := slices.BinarySearch(lines, line)
		return shared
	})
}

// trimmed leaves out what data has already at either end.
func trimmed(data []byte, s splice) splice {
	for s.Start < s.End && len(s.Text) > 0 && data[s.Start] == s.Text[0] {
		s.Start, s.Text = s.Start+1, s.Text[1:]
	}
	for s.Start < s.End && len(s.Text) > 0 && data[s.End-1] == s.Text[len(s.Text)-1] {
		s.End, s.Text = s.End-1, s.Text[:len(s.Text)-1]
	}
	return s
}
