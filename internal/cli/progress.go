package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/maitre-mcp/maitre/internal/eval"
)

// A progressLine shows how far a long run is: in place on a terminal, and else as a line now and then.
type progressLine struct {
	out     io.Writer
	inPlace bool

	last        eval.Progress
	since, told time.Time
	doneBefore  int // of this phase, by the time of since
}

func newProgressLine(out io.Writer) *progressLine {
	return &progressLine{out: out, inPlace: isTerminal(out)}
}

func (l *progressLine) show(p eval.Progress) {
	now, gap := time.Now(), 15*time.Second
	if l.inPlace {
		gap = 100 * time.Millisecond
	}
	begun := p.Phase != l.last.Phase
	// Resumed answers take no time, so they say nothing about the time that is left.
	if begun || p.Resumed != l.last.Resumed {
		l.since, l.doneBefore = now, p.Done
	}
	ended := p.Done == p.Total && p.Done != l.last.Done
	if l.last = p; !begun && !ended && now.Sub(l.told) < gap {
		return
	}
	l.told = now
	text := fmt.Sprintf("%s: %d of %d", safeLine(p.Phase), p.Done, p.Total)
	if timed := p.Done - l.doneBefore; timed > 1 && p.Done < p.Total {
		left := now.Sub(l.since) / time.Duration(timed) * time.Duration(p.Total-p.Done)
		text += fmt.Sprintf(", about %s left", left.Round(time.Second))
	}
	if p.Resumed > 0 {
		text += fmt.Sprintf(" (resumed with %s)", counted(p.Resumed, "answer"))
	}
	if l.inPlace {
		_, _ = io.WriteString(l.out, "\r\x1b[K"+text)
	} else {
		_, _ = fmt.Fprintln(l.out, text)
	}
}

func (l *progressLine) clear() {
	if l.inPlace {
		_, _ = io.WriteString(l.out, "\r\x1b[K")
	}
}
