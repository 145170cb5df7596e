package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/cli/render"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

const maxKeyName = 64

func newKeys(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Create, list and revoke API keys for clients",
		Long: `Manage API keys, which let in clients that cannot sign in with OAuth. A key works
in every maitre that shares the database and has "auth" in its config.`,
		Example: "  maitre keys list",
	}
	cmd.AddCommand(newKeysCreate(g), newKeysList(g), newKeysRevoke(g))
	return cmd
}

type createKeyFlags struct {
	claims  []string
	object  string
	expires string
	json    bool
}

func newKeysCreate(g *globals) *cobra.Command {
	var f createKeyFlags
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a key, and print it once",
		Long: `Create an API key for a client. It is printed once, since maitre stores only its hash.
Like a token, a key carries claims. Its "sub" claim is key:NAME unless you give one.`,
		Example: "  maitre keys create ci --claim groups=support --expires 90d",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, g, args[0]) },
	}
	cmd.Flags().StringArrayVar(&f.claims, "claim", nil, "give it the text claim `NAME=VALUE`; the same NAME again makes a list")
	cmd.Flags().StringVar(&f.object, "claims", "", "give it the claims in this `JSON` object")
	cmd.Flags().StringVar(&f.expires, "expires", "", "let it work only for `TIME`, such as 12h or 90d")
	cmd.Flags().BoolVar(&f.json, "json", false, `print {"key", "name", "claims", …}`)
	return cmd
}

func (f createKeyFlags) run(cmd *cobra.Command, g *globals, name string) error {
	if name == "" || len(name) > maxKeyName || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return usagef("%q will not do as a key's name; use up to %d ASCII characters and no spaces", name, maxKeyName)
	}
	claims, err := f.allClaims()
	if err != nil {
		return err
	}
	expires, err := f.expiry(time.Now())
	if err != nil {
		return err
	}
	secret, key := auth.NewKey(name, claims, expires)
	err = g.withStore(cmd, true, func(ctx context.Context, db *store.Store) error { return db.AddKey(ctx, key) })
	if errors.Is(err, store.ErrKeyExists) {
		return fmt.Errorf("a key named %q is in use; choose another name, or revoke it first", name)
	} else if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), keyJSON(key).With("key", wire.String(secret)))
	}
	notef(cmd, "Created %s with the claims %s.\nClients send it as \"Authorization: Bearer KEY\". It cannot be shown again.", name, key.Claims)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
	return err
}

func (f createKeyFlags) allClaims() (wire.Value, error) {
	claims := wire.EmptyObject
	if f.object != "" {
		given, err := wire.Validate([]byte(f.object))
		claims = given.Compact()
		if err != nil || !claims.IsObject() {
			return nil, usagef(`--claims is not a JSON object; write one such as '{"groups": ["support"]}'`)
		}
	}
	for _, pair := range f.claims {
		name, text, found := strings.Cut(pair, "=")
		name = strings.TrimPrefix(name, "claim.")
		if !found || name == "" {
			return nil, usagef("--claim %q is not NAME=VALUE; write one such as groups=support", pair)
		}
		switch old, value := claims.Get(name), wire.String(text); {
		case old.IsArray():
			claims = claims.With(name, wire.Array(append(old.Items(), value)...))
		case old != nil:
			claims = claims.With(name, wire.Array(old, value))
		default:
			claims = claims.With(name, value)
		}
	}
	if sub := claims.Get("sub"); sub != nil && (!sub.IsString() || sub.Text() == "") {
		return nil, usagef(`the claim "sub" names one user, so it must be one text; leave it out for key:NAME`)
	}
	return claims, nil
}

func (f createKeyFlags) expiry(now time.Time) (time.Time, error) {
	if f.expires == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(f.expires, "d"), 10, 16); err == nil && days > 0 && strings.HasSuffix(f.expires, "d") {
		return now.AddDate(0, 0, int(days)), nil
	}
	if life, err := time.ParseDuration(f.expires); err == nil && life > 0 {
		return now.Add(life), nil
	}
	return time.Time{}, usagef("--expires %q is not a length of time; give one such as 12h or 90d", f.expires)
}

func newKeysList(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show each key's name, state and claims",
		Long:    `List the API keys, with each one's state and claims. The keys themselves are not shown.`,
		Example: "  maitre keys list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.withStore(cmd, false, func(ctx context.Context, db *store.Store) error {
				keys, err := db.Keys(ctx)
				if err != nil {
					return err
				}
				return printKeys(cmd, keys, asJSON)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"keys": […]}`)
	return cmd
}

func printKeys(cmd *cobra.Command, keys []store.Key, asJSON bool) error {
	t := render.Table{Columns: []render.Column{{Title: "NAME"}, {Title: "KEY"}, {Title: "STATE"}, {Title: "CREATED"}, {Title: "EXPIRES"}, {Title: "CLAIMS"}}}
	items := make([]wire.Value, len(keys))
	for i, key := range keys {
		expires := "never"
		if !key.Expires.IsZero() {
			expires = key.Expires.Format(time.DateTime)
		}
		items[i] = keyJSON(key)
		t.Add(key.Name, key.Hint+"…", keyState(key), key.Created.Format(time.DateOnly), expires, key.Claims)
	}
	switch {
	case asJSON:
		return printJSON(cmd.OutOrStdout(), wire.EmptyObject.With("keys", wire.Array(items...)))
	case len(keys) == 0:
		notef(cmd, `No keys. Make one with "maitre keys create NAME".`)
		return nil
	}
	_, err := io.WriteString(cmd.OutOrStdout(), t.Flush())
	return err
}

func keyState(key store.Key) string {
	switch {
	case !key.Revoked.IsZero():
		return "revoked"
	case !key.Expires.IsZero() && time.Now().After(key.Expires):
		return "expired"
	}
	return "active"
}

func keyJSON(key store.Key) wire.Value {
	moment := func(at time.Time) wire.Value {
		if at.IsZero() {
			return wire.Null
		}
		return wire.String(at.UTC().Format(time.RFC3339))
	}
	claims, _ := wire.Validate([]byte(key.Claims)) // left out if the store has been damaged
	return wire.Object{}.Set("name", wire.String(key.Name)).Set("hint", wire.String(key.Hint)).Set("state", wire.String(keyState(key))).
		Set("claims", claims).Set("created", moment(key.Created)).Set("expires", moment(key.Expires)).Set("revoked", moment(key.Revoked)).Encode()
}

func newKeysRevoke(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Stop a key from working",
		Long:    `Stop an API key from working. Every running maitre refuses it within seconds.`,
		Example: "  maitre keys revoke ci",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.withStore(cmd, false, func(ctx context.Context, db *store.Store) error {
				found, err := db.RevokeKey(ctx, args[0], time.Now())
				if err != nil {
					return err
				} else if !found {
					return fmt.Errorf(`no key named %q is in use; "maitre keys list" shows them`, args[0])
				}
				notef(cmd, "Revoked %s. Running maitres refuse it within seconds.", args[0])
				return nil
			})
		},
	}
}
