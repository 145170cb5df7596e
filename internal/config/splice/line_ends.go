package splice

import (
	"slices"
	"strings"
)

// lineEnds are what fsutil.Text took out of a file, so that they can be put back.
type lineEnds struct {
	ends  []string // of each line, as a file may mix them
	usual string   // for new lines
}

func lineEndsOf(text string) *lineEnds {
	e := &lineEnds{usual: "\n"}
	counts := map[string]int{}
	for i := 0; i < len(text); i++ {
		if text[i] != '\r' && text[i] != '\n' {
			continue
		}
		end := text[i : i+1]
		if strings.HasPrefix(text[i:], "\r\n") {
			end, i = "\r\n", i+1
		}
		e.ends = append(e.ends, end)
		counts[end]++
		if counts[end] > counts[e.usual] {
			e.usual = end
		}
	}
	return e
}

// track follows one change of the text: the lines around it keep their ends.
func (e *lineEnds) track(before, after string) {
	old, now := strings.Split(before, "\n"), strings.Split(after, "\n")
	old, now = old[:len(old)-1], now[:len(now)-1] // what follows the last end has none
	head, tail, most := 0, 0, min(len(old), len(now))
	for head < most && old[head] == now[head] {
		head++
	}
	for head+tail < most && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	head = most - tail // a line that only changed keeps its end too
	e.ends = slices.Concat(e.ends[:head], slices.Repeat([]string{e.usual}, len(now)-most), e.ends[len(old)-tail:])
}

func (e *lineEnds) restore(text string) []byte {
	var out []byte
	for i, line := range strings.Split(text, "\n") {
		out = append(out, line...)
		if i < len(e.ends) {
			out = append(out, e.ends[i]...)
		}
	}
	return out
}
