package pins

import (
	"context"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A Change is a tool whose definition is not one that was accepted.
type Change struct {
	Server, Tool  string     // the tool by its original name
	Before, After wire.Value // the definition accepted last, which is nil for an added tool, and the one offered now
}

// Changes returns what awaits approval, in the catalogs' order, and pins the
// tools that it sees for the first time. What it returns is not logged afterwards.
func (k *Keeper) Changes(ctx context.Context, cfg *config.Config, catalogs []*menu.Catalog) ([]Change, error) {
	db, err := k.store.Get(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	listed := map[notice]bool{}
	for _, catalog := range catalogs {
		if catalog == nil || cfg.Server(catalog.Server) == nil || cfg.Server(catalog.Server).Declared != nil {
			continue
		}
		owner := ownerOf(cfg, cfg.Server(catalog.Server))
		held, err := db.HeldPins(ctx, owner)
		if err != nil {
			return nil, err
		}
		mismatches, err := db.CheckPins(ctx, owner, pinsOf(slices.Concat(catalog.Entries[wire.Tools], held)), acceptsAdded(cfg.Pins))
		if err != nil {
			return nil, err
		}
		for _, m := range mismatches {
			if n := (notice{owner.Server, m.Digest, cfg.Pins}); !listed[n] {
				listed[n] = true
				k.logged.Store(n, true)
				changes = append(changes, Change{owner.Server, m.Tool, m.Accepted, m.Definition})
			}
		}
	}
	return changes, nil
}

// Approve accepts each change's After, whatever its server offers by now: all of
// them, or none. Every Keeper that withholds one notices at its next poll.
func (k *Keeper) Approve(ctx context.Context, cfg *config.Config, changes []Change) error {
	owners := map[string]store.PinOwner{}
	for _, server := range cfg.Servers {
		owners[server.Name] = ownerOf(cfg, server)
	}
	approved := map[store.PinOwner][]store.Pin{}
	for _, change := range changes {
		owner, ok := owners[change.Server]
		if !ok {
			return fmt.Errorf("server %q is no longer in the config; nothing was approved", change.Server)
		}
		approved[owner] = append(approved[owner], pinOf(change.After))
	}
	db, err := k.store.Get(ctx)
	if err != nil {
		return err
	}
	return db.AcceptPins(ctx, approved)
}
