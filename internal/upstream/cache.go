package upstream

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A catalogCache keeps one server's catalog on disk, so that the next run can list it before the server answers.
type catalogCache struct {
	*settings
	dir          string            // empty keeps nothing
	capabilities func() wire.Value // those that the server is told
	saved        atomic.Pointer[menu.Catalog]
}

// path depends on all that can shape a catalog: the server, and what it was told.
func (c *catalogCache) path() string {
	key := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", c.server().Identity(), c.server().Protocol, c.capabilities().Compact()))
	return filepath.Join(c.dir, fmt.Sprintf("%x.json", key[:16]))
}

// load returns nil unless the file is as save left it. That only costs the wait for the server.
func (c *catalogCache) load() *menu.Catalog {
	if c.dir == "" {
		return nil
	}
	path := c.path()
	catalog, saved, err := readCatalog(c.Name(), path)
	if err != nil || saved.Get("checksum").Text() != checksum(path, saved.Without("checksum")) {
		return nil
	}
	c.saved.Store(catalog)
	return catalog
}

// checksum covers the file's name too, which says whose catalog it is.
func checksum(path string, saved wire.Value) string {
	return config.Hash(append([]byte(filepath.Base(path)), saved.Compact()...))
}

// readCatalog takes a saved catalog, a tools/list result or reply, or a bare array of tools. It also returns the file's JSON.
func readCatalog(server, path string) (*menu.Catalog, wire.Value, error) {
	text, err := fsutil.ReadText(path) // PowerShell saves output as UTF-16
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	saved, err := wire.Validate([]byte(text))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	saved = saved.Compact()
	if saved.IsArray() {
		saved = wire.EmptyObject.With("tools", saved)
	}
	fields := saved.Object()
	if result := fields.Get("result"); result != nil {
		fields = result.Object()
	}
	greeting := fields.Get("initialize")
	catalog := &menu.Catalog{
		Server: server, Revision: wire.Revision(greeting.Get("protocolVersion").Text()), OverHTTP: fields.Get("overHTTP").IsTrue(),
		Info: greeting.Get("serverInfo"), Capabilities: greeting.Get("capabilities"), Instructions: greeting.Get("instructions"),
	}
	if saved := fields.Get("instructions"); greeting == nil && saved.IsString() { // as maitre tools --json writes them
		catalog.Instructions = saved
	}
	if !catalog.Revision.Known() {
		catalog.Revision = wire.LatestLegacy
	}
	found := false
	for list, kind := range wire.Lists {
		entries := fields.Get(kind.Field)
		catalog.Entries[list], found = entries.Items(), found || entries.IsArray()
		if len(catalog.Entries[list]) > 0 && greeting == nil {
			catalog.Capabilities = catalog.Capabilities.With(kind.Capability, wire.EmptyObject)
		}
	}
	if !found {
		return nil, nil, fmt.Errorf(`%s has no "tools" array; maitre tools --json writes such a file`, path)
	}
	return catalog, saved, nil
}

// save writes the catalog, unless that is the one that was last loaded or saved.
func (c *catalogCache) save(catalog *menu.Catalog) error {
	if c.dir == "" || c.saved.Swap(catalog) == catalog {
		return nil
	}
	greeting := wire.Object{}.Set("protocolVersion", wire.String(string(catalog.Revision))).
		Set("capabilities", catalog.Capabilities).Set("serverInfo", catalog.Info).Set("instructions", catalog.Instructions)
	fields := wire.Object{}.Set("initialize", greeting.Encode())
	if catalog.OverHTTP {
		fields = fields.Set("overHTTP", wire.True)
	}
	for list, kind := range wire.Lists {
		fields = fields.Set(kind.Field, wire.Array(catalog.Entries[list]...))
	}
	path := c.path()
	fields = fields.Set("checksum", wire.String(checksum(path, fields.Encode())))
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return fsutil.WriteFile(path, fields.Encode(), 0o600)
}
