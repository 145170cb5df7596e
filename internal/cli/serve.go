package cli

import (
	"cmp"
	"context"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/gc"
	"github.com/maitre-mcp/maitre/internal/config"
)

func newServe(g *globals) *cobra.Command {
	var flags listenFlags
	var withConsole bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the config's servers as one, on stdio or over HTTP",
		Long: `Serve all the servers in the config as one MCP server. By default it talks on stdio
to the client that started it. With --http, any number of clients connect at /mcp.

On stdio, ./maitre.yaml is read only if --config names it. A client starts maitre in
whatever folder is open, and a stranger's config there could run any command.`,
		Example: "  maitre serve --http 8080",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !withConsole && flags.sandbox != (sandboxFlags{}) {
				return usagef("the sandbox is for the console's widgets; add --console")
			}
			if cmd.Flags().Changed("http") {
				return serveHTTP(cmd, g, flags, withConsole)
			}
			if withConsole {
				return usagef(`--console needs --http ADDR; beside a stdio client, run "maitre console" by itself`)
			}
			return serveStdio(cmd, g)
		},
	}
	flags.add(cmd, "")
	cmd.Flags().BoolVar(&withConsole, "console", false, "also serve the web console, and print its URL")
	return cmd
}

func serveStdio(cmd *cobra.Command, g *globals) error {
	cfg, err := g.findConfig(true)
	if err != nil {
		return err
	}
	if isTerminal(cmd.InOrStdin()) {
		notef(cmd, `Waiting for an MCP client on stdin. To serve at a URL, add --http PORT; to see the tools, run "maitre tools".`)
	}
	return g.serve(cmd, cfg, func(ctx context.Context, a *app.App) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		return a.ServeStdio(ctx, cmd.InOrStdin(), watchedWriter{cmd.OutOrStdout(), stop})
	})
}

// A watchedWriter tells when the client has stopped reading, though something may hold stdin open.
type watchedWriter struct {
	w      io.Writer
	failed func()
}

func (w watchedWriter) Write(data []byte) (int, error) {
	n, err := w.w.Write(data)
	if err != nil {
		w.failed()
	}
	return n, err
}

func serveHTTP(cmd *cobra.Command, g *globals, flags listenFlags, withConsole bool) error {
	if _, err := parseAddress("--http", flags.http, loopback); err != nil {
		return err
	}
	cfg, err := g.findConfig(false)
	if err != nil {
		return err
	}
	return flags.serve(cmd, g, cfg, func(ctx context.Context, a *app.App, addr address) (routes app.Routes, err error) {
		addr.announce(cmd, cfg)
		routes.MCP = true
		if withConsole {
			routes.Console, err = flags.openConsole(ctx, cmd, a, addr, cmp.Or(cfg.PublicURL(), addr.origin()))
		}
		return routes, err
	})
}

// serve listens at --http, and serves the routes that setUp returns until it is stopped.
func (f *listenFlags) serve(cmd *cobra.Command, g *globals, cfg *config.Config, setUp func(context.Context, *app.App, address) (app.Routes, error)) error {
	listener, addr, err := f.listen(cmd, cfg)
	if err != nil {
		return err
	}
	return g.serve(cmd, cfg, func(ctx context.Context, a *app.App) error {
		routes, err := setUp(ctx, a, addr)
		if err != nil {
			return err
		}
		return a.ServeHTTP(ctx, listener, routes)
	})
}

// serve is withApp for a command that runs until it is stopped, so that being
// stopped is no failure.
func (g *globals) serve(cmd *cobra.Command, cfg *config.Config, run func(context.Context, *app.App) error) error {
	queue := &logQueue{w: cmd.ErrOrStderr()}
	defer queue.flush()
	return g.withApp(cmd, cfg, g.logger(queue, slog.LevelInfo), func(ctx context.Context, a *app.App) error {
		go gc.Govern(ctx)
		if err := run(ctx, a); ctx.Err() == nil {
			return err
		}
		return nil
	})
}
