package cli

import (
	"context"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// A logHandler writes each record for a person to read. A message's further
// lines are indented, so that a server's text cannot pass for a record:
//
//	warning: the first line of a message
//	  and its second key=value
type logHandler struct {
	mu    *sync.Mutex // covers w; shared with the handlers derived from this one
	w     io.Writer
	level slog.Level
	attrs string // from WithAttrs, already written out
	group string // from WithGroup: "a.b."
}

func newLogHandler(w io.Writer, level slog.Level) logHandler {
	return logHandler{mu: new(sync.Mutex), w: w, level: level}
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += formatAttr(h.group, attr)
	}
	return h
}

func (h logHandler) WithGroup(name string) slog.Handler {
	if name != "" {
		h.group += name + "."
	}
	return h
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	attrs := h.attrs
	record.Attrs(func(attr slog.Attr) bool {
		attrs += formatAttr(h.group, attr)
		return true
	})
	message := strings.ReplaceAll(prose.EscapeLines(strings.TrimSpace(record.Message)), "\n", "\n  ")
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := io.WriteString(h.w, levelLabel(record.Level)+message+prose.Escape(attrs)+"\n")
	return err
}

func levelLabel(level slog.Level) string {
	switch {
	case level >= slog.LevelError:
		return "error: "
	case level >= slog.LevelWarn:
		return "warning: "
	case level >= slog.LevelInfo:
		return ""
	}
	return "debug: "
}

func formatAttr(group string, attr slog.Attr) string {
	value := attr.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		if attr.Key != "" {
			group += attr.Key + "."
		}
		var out strings.Builder
		for _, member := range value.Group() {
			out.WriteString(formatAttr(group, member))
		}
		return out.String()
	}
	if attr.Key == "" {
		return ""
	}
	text := value.String()
	if text == "" || strings.ContainsAny(text, ` ="`) {
		text = strconv.Quote(text)
	}
	return " " + group + attr.Key + "=" + text
}
