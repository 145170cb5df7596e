package gateway_test

import (
	"context"
	"io"
	"log/slog"
	"strings"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/console"
	"github.com/maitre-mcp/maitre/internal/tools/widget"
)

// An instance is one running maitre. Only this file knows how one is assembled.
type instance struct {
	log           testenv.Buffer
	origin, token string // of its HTTP listener, and of its console
	interrupt     func() // does what SIGTERM does
	exited        chan struct{}
}

// stop interrupts maitre and waits for it.
func (m *instance) stop() {
	m.interrupt()
	<-m.exited
}

// assemble makes an app of the rig's config. run serves it until the test ends.
func (r *rig) assemble() (m *instance, a *app.App, run func(serve func(context.Context) error)) {
	r.t.Helper()
	settle()
	cfg, err := config.Load(r.configPath())
	check(r.t, err)
	ctx, interrupt := context.WithCancel(context.Background())
	m = &instance{interrupt: interrupt, exited: make(chan struct{})}
	a = app.New(cfg, app.Options{DataDir: r.dataDir, Logger: slog.New(lineHandler{slog.NewTextHandler(&m.log, nil), &m.log}), Dialer: r.network})
	return m, a, func(serve func(context.Context) error) {
		go func() {
			defer close(m.exited)
			defer a.Close()
			if err := serve(ctx); err != nil {
				r.t.Errorf("maitre ended with %v", err)
			}
		}()
		r.t.Cleanup(func() {
			m.stop()
			if r.t.Failed() {
				r.t.Logf("maitre's log:\n%s", &m.log)
			}
		})
	}
}

func (r *rig) serveStdio(in io.ReadCloser, out io.WriteCloser) *instance {
	m, a, run := r.assemble()
	run(func(ctx context.Context) error {
		defer out.Close()
		defer in.Close()
		return a.ServeStdio(ctx, in, out)
	})
	return m
}

// What a maitre serves over HTTP.
const (
	withMCP = 1 << iota
	withConsole
)

func (r *rig) serveHTTP(what int) *instance {
	m, a, run := r.assemble()
	listener, routes := r.network.Listen(), app.Routes{MCP: what&withMCP != 0}
	m.origin = "http://" + listener.Addr().String()
	if what&withConsole != 0 {
		c := console.New(a, widget.NewSandbox(r.network.Listen(), widget.SandboxOptions{}))
		_, m.token, _ = strings.Cut(c.URL(m.origin), "?token=")
		routes.Console = c
	}
	run(func(ctx context.Context) error { return a.ServeHTTP(ctx, listener, routes) })
	return m
}

// A lineHandler writes each record's message unquoted, as maitre's stderr shows it.
type lineHandler struct {
	slog.Handler
	w io.Writer
}

func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	line := record.Level.String() + " " + record.Message
	record.Attrs(func(attr slog.Attr) bool {
		line += " " + attr.String()
		return true
	})
	_, err := io.WriteString(h.w, line+"\n")
	return err
}
