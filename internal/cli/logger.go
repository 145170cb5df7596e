package cli

import (
	"bytes"
	"context"
	"io"
	"log/slog"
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
	slog.Handler // writes a record's attributes to attrs
	w            io.Writer

	// These are shared with the handlers derived from this one.
	mu    *sync.Mutex // covers w and attrs
	attrs *bytes.Buffer
}

func newLogHandler(w io.Writer, level slog.Level) logHandler {
	attrs := new(bytes.Buffer)
	onlyAttrs := func(groups []string, attr slog.Attr) slog.Attr {
		if len(groups) == 0 && (attr.Key == slog.TimeKey || attr.Key == slog.LevelKey || attr.Key == slog.MessageKey) {
			return slog.Attr{}
		}
		return slog.String(attr.Key, prose.Escape(attr.Value.String()))
	}
	return logHandler{slog.NewTextHandler(attrs, &slog.HandlerOptions{Level: level, ReplaceAttr: onlyAttrs}), w, new(sync.Mutex), attrs}
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.Handler = h.Handler.WithAttrs(attrs)
	return h
}

func (h logHandler) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	message := strings.ReplaceAll(prose.EscapeLines(strings.TrimSpace(record.Message)), "\n", "\n  ")
	h.mu.Lock()
	defer h.mu.Unlock()
	h.attrs.Reset()
	_ = h.Handler.Handle(ctx, record) // writing to a buffer cannot fail
	_, err := io.WriteString(h.w, levelLabel(record.Level)+message+strings.TrimRight(" "+h.attrs.String(), " \n")+"\n")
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
