package undo

import (
	"bytes"
	"fmt"

	"github.com/rogpeppe/go-internal/diff"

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
func splicesBack(change *config.Change) []splice {
	from, to := lineStarts(change.After), lineStarts(change.Before)
	var splices []splice
	var i, j, runI, runJ int // lines of After and Before: the next, and the first of this run
	endRun := func() {
		if i > runI || j > runJ {
			splices = append(splices, trimmed(change.After, splice{from[runI], from[i], change.Before[to[runJ]:to[j]]}))
		}
	}
	_, hunks, _ := bytes.Cut(diff.Diff("a", change.After, "b", change.Before), []byte("+++ b\n"))
	for line := range bytes.Lines(hunks) {
		switch line[0] {
		case '-':
			i++
		case '+':
			j++
		case ' ':
			endRun()
			i, j = i+1, j+1
			runI, runJ = i, j
		case '@':
			endRun()
			var count int
			_, _ = fmt.Sscanf(string(line), "@@ -%d,%d +%d", &i, &count, &j)
			i, j = max(i-1, 0), max(j-1, 0)
			runI, runJ = i, j
		}
	}
	endRun()
	return splices
}

// lineStarts ends with the length of data.
func lineStarts(data []byte) []int {
	starts := []int{0}
	for line := range bytes.Lines(data) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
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
