package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
)

// A progressLine shows how far a long run is: in place on a terminal, and else as a line now and then.
type progressLine struct {
	out     io.Writer
	inPlace bool

	last eval.Progress
	told time.Time
	eta  eval.ETA
}

func newProgressLine(out io.Writer) *progressLine {
	return &progressLine{out: out, inPlace: isTerminal(out)}
}

func (l *progressLine) show(p eval.Progress) {
	now, gap := time.Now(), 15*time.Second
	if l.inPlace {
		gap = 100 * time.Millisecond
	}
	if p.Finding != l.last.Finding {
		l.clear()
		_, _ = fmt.Fprintln(l.out, prose.Escape(p.Finding))
	}
	begun, left := p.Phase != l.last.Phase, l.eta.Left(p, now)
	ended := p.Done == p.Total && p.Done != l.last.Done
	l.last = p
	if !begun && !ended && now.Sub(l.told) < gap {
		return
	}
	l.told = now
	text := fmt.Sprintf("%s: %d of %d", prose.Escape(p.Phase), p.Done, p.Total)
	if left > 0 {
		text += fmt.Sprintf(", about %s left", left.Round(time.Second))
	}
	if p.Resumed > 0 {
		text += fmt.Sprintf(" (resumed with %s)", prose.Counted(p.Resumed, "answer"))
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
