package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
)

type loginFlags struct {
	logout, noBrowser, asJSON bool
	user                      string
}

func newLogin(g *globals) *cobra.Command {
	var flags loginFlags
	cmd := &cobra.Command{
		Use:   "login [SERVER]",
		Short: "Log in to a server that asks for it",
		Long: `Log in to a remote server with OAuth, in a browser. maitre stores the tokens
encrypted and renews them, and a running maitre uses them at once. With no SERVER,
this lists your logins.

If the browser is on another machine, it ends at a page that does not load.
Paste that page's address into the terminal.`,
		Example: "  maitre login",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.logout && len(args) == 0:
				return usagef("--logout needs a server's name")
			case flags.user != "" && !flags.logout:
				return usagef("--user goes with --logout; a user logs in by the link that their client shows")
			case flags.asJSON && len(args) > 0:
				return usagef("--json prints the list; leave out the server's name")
			}
			return g.once(cmd, func(ctx context.Context, a *app.App) error {
				if len(args) == 0 {
					return listLogins(ctx, cmd, a, flags.asJSON)
				}
				return flags.run(ctx, cmd, a, args[0])
			})
		},
	}
	cmd.Flags().BoolVar(&flags.logout, "logout", false, "forget the login, and revoke it at the provider")
	cmd.Flags().StringVar(&flags.user, "user", "", "with --logout, end the login of the user `ID` of a shared maitre")
	cmd.Flags().BoolVar(&flags.noBrowser, "no-browser", false, "only print the address to open")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, `print the list as {"logins": […]}`)
	return cmd
}

func (f *loginFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App, server string) error {
	account, err := a.Logins.AccountAt(server, f.user)
	switch {
	case err != nil:
		return asUsage(err)
	case f.logout && account.IsMachine():
		return usagef("server %q logs in as a machine, and no token is kept; remove its oauth to stop that", server)
	case f.logout:
		err = logOut(ctx, cmd, account, server)
	case account.IsMachine():
		if err = account.LogInAsMachine(ctx); err == nil {
			notef(cmd, "The client credentials for %s work. maitre logs in with them by itself.", server)
		}
	default:
		if err = f.logIn(ctx, cmd, account); err == nil {
			notef(cmd, "Logged in to %s.", server)
		}
	}
	if err != nil {
		return fmt.Errorf("server %q: %w", server, err)
	}
	return nil
}

func (f *loginFlags) logIn(ctx context.Context, cmd *cobra.Command, account *oauth.Account) error {
	attempt, err := account.BeginHere(ctx)
	if err != nil {
		return err
	}
	if !f.noBrowser && process.OpenBrowser(attempt.URL) == nil {
		notef(cmd, "Log in in your browser. If it has not opened, go to:")
	} else {
		notef(cmd, "To log in, open this address in a browser:")
	}
	printf(cmd, "%s\n", attempt.URL)
	notef(cmd, "Waiting. If the browser ends at a page that does not load, paste that page's address here.")
	go func() {
		for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
			if line := strings.TrimSpace(lines.Text()); line != "" && !attempt.Paste(ctx, line) {
				notef(cmd, "That is not the answer to this login. Paste the whole address, with its code= and state=.")
			}
		}
	}()
	return attempt.Wait(ctx)
}

func logOut(ctx context.Context, cmd *cobra.Command, account *oauth.Account, server string) error {
	had, err := account.Logout(ctx)
	switch {
	case errors.Is(err, oauth.ErrNotRevoked):
		notef(cmd, "Logged out of %s, but %v; revoke it in your account there.", server, err)
	case err != nil:
		return err
	case had:
		notef(cmd, "Logged out of %s.", server)
	default:
		notef(cmd, "There was no login to %s.", server)
	}
	return nil
}

func listLogins(ctx context.Context, cmd *cobra.Command, a *app.App, asJSON bool) error {
	logins, err := a.Logins.List(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return printData(cmd.OutOrStdout(), map[string]any{"logins": logins})
	}
	var out lines
	for _, l := range logins {
		switch {
		case l.Machine:
			out.addf("%s: logs in as a machine", l.Server)
		case len(l.Wanted) > 0:
			out.addf("%s: logged in at %s; log in again to add %s", l.Server, l.Issuer, strings.Join(l.Wanted, " "))
		case l.LoggedIn:
			out.addf("%s: logged in at %s", l.Server, l.Issuer)
		default:
			out.addf("%s: not logged in", l.Server)
		}
	}
	if len(logins) == 0 {
		out.addf("No server takes a login: each is a program, or has its credentials in the config.")
	}
	return out.print(cmd.OutOrStdout())
}
