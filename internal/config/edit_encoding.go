package config

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// An encoding is what plainText took out of a file, so that it can be put back.
type encoding struct {
	order binary.ByteOrder // nil for UTF-8
	bom   string
	ends  []string // each line's own end, as a file may mix them
	usual string   // the end for new lines
}

func encodingOf(data []byte) *encoding {
	e := &encoding{order: fsutil.UTF16Order(data), usual: "\n"}
	if e.order != nil {
		data = fsutil.FromUTF16(data, e.order)
	}
	text := strings.TrimLeft(string(data), "\ufeff")
	e.bom = string(data[:len(data)-len(text)])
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
		if counts[end]++; counts[end] > counts[e.usual] {
			e.usual = end
		}
	}
	return e
}

// track follows one change of the text: the lines around it keep their ends.
func (e *encoding) track(before, after string) {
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

func (e *encoding) encode(text string) []byte {
	out := []byte(e.bom)
	for i, line := range strings.Split(text, "\n") {
		if out = append(out, line...); i < len(e.ends) {
			out = append(out, e.ends[i]...)
		}
	}
	if e.order == nil {
		return out
	}
	units := utf16.Encode([]rune(string(out)))
	out = make([]byte, 2*len(units))
	for i, unit := range units {
		e.order.PutUint16(out[2*i:], unit)
	}
	return out
}
