package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/store"
)

func newStore(g *globals) *cobra.Command {
	var asJSON bool
	copyCmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy the SQLite store into the config's PostgreSQL",
		Long: `Move from SQLite to PostgreSQL. This copies the data folder's database into the one
that "store" names in the config, which must be empty: copy before any maitre uses
it. Either every table is copied or none is, and the SQLite file is kept.`,
		Example: "  maitre store copy",
		RunE:    func(cmd *cobra.Command, _ []string) error { return g.copyStore(cmd, asJSON) },
	}
	copyCmd.Flags().BoolVar(&asJSON, "json", false, "print the number of rows in each table as JSON")
	cmd := &cobra.Command{Use: "store", Short: "Move maitre's database from SQLite to PostgreSQL", Example: copyCmd.Example}
	cmd.AddCommand(copyCmd)
	return cmd
}

func (g *globals) copyStore(cmd *cobra.Command, asJSON bool) error {
	cfg, err := g.findConfig(false)
	if err != nil {
		return err
	}
	dataDir, err := config.DataDir(g.dataDir)
	switch {
	case err != nil:
		return asUsage(err)
	case cfg.Store == "":
		return usagef(`%s names no database to copy into; add one, such as store: "${DATABASE_URL}"`, cfg.Path)
	case !hasSQLite(dataDir):
		return usagef("there is no %s in %s; name the folder that holds it with --data-dir", store.FileName, dataDir)
	}
	ctx, release := untilSignal(cmd.Context())
	defer release()
	from, err := store.Open(ctx, dataDir)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := store.OpenPostgres(ctx, cfg.Store)
	if err != nil {
		return err
	}
	defer to.Close()
	tables, err := from.CopyTo(ctx, to)
	if err != nil {
		return err
	}
	notef(cmd, "Copied %s into %s; the counts agree.", from.Name(), to.Name())
	if asJSON {
		return printData(cmd.OutOrStdout(), map[string]any{"tables": tables})
	}
	for _, table := range tables {
		printf(cmd, "%10d  %s\n", table.Rows, table.Table)
	}
	return nil
}

func hasSQLite(dataDir string) bool { return !store.NewLazy(dataDir).Absent() }

// openStore opens the store for a command that works without a config too.
// Unless create is set, looking leaves no file behind.
func (g *globals) openStore(ctx context.Context, create bool) (*store.Store, error) {
	url, err := g.storeURL()
	if err != nil {
		return nil, err
	} else if url != "" {
		return store.OpenPostgres(ctx, url)
	}
	dataDir, err := config.DataDir(g.dataDir)
	if err != nil {
		return nil, asUsage(err)
	}
	if !create && !hasSQLite(dataDir) {
		dataDir = "" // an empty store in memory
	}
	return store.Open(ctx, dataDir)
}

// storeURL is empty for SQLite. A fault elsewhere in the config does not keep one from the log.
func (g *globals) storeURL() (string, error) {
	path, err := config.Find(g.config, false)
	if err != nil {
		return "", nil // there is no config
	}
	url, err := config.LoadStore(path)
	if err != nil {
		return "", badConfig(err)
	}
	return url, nil
}

// logScope returns the ID of the config whose calls to read. It is empty, for every call, with --all or without a config.
func (g *globals) logScope(cmd *cobra.Command, db *store.Store, all bool) (string, error) {
	path, err := config.Find(g.config, false)
	if all || err != nil {
		return "", nil
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	id := (&config.Config{Path: path}).ID()
	others, err := db.OnlyOthersLog(cmd.Context(), id)
	if others {
		notef(cmd, "%s has logged no call here, but other configs have; --all takes in theirs.", path)
	}
	return id, err
}

// withStore calls use with the store of openStore, and a context that a signal ends.
func (g *globals) withStore(cmd *cobra.Command, create bool, use func(context.Context, *store.Store) error) error {
	ctx, release := untilSignal(cmd.Context())
	defer release()
	db, err := g.openStore(ctx, create)
	if err != nil {
		return err
	}
	defer db.Close()
	return use(ctx, db)
}
