package upstream

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// cachePath depends on all that can shape a catalog: the server, and what it was told.
func (in *Instance) cachePath() string {
	told := in.withOwn(legacyCapabilities(in.introduction().peer)).Compact()
	key := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", in.server().Identity(), in.server().Protocol, told))
	return filepath.Join(in.cacheDir, fmt.Sprintf("%x.json", key[:16]))
}

// loadSaved lists from the cache until the server itself has answered.
func (in *Instance) loadSaved() {
	if in.cacheDir == "" || in.server().Unusable != nil || in.server().Catalog != "" {
		return
	}
	// A cache that is missing or damaged only costs the wait for the server.
	if catalog, err := readCached(in.Name(), in.cachePath()); err == nil && in.catalog.CompareAndSwap(nil, catalog) {
		in.saved = catalog
		in.changed(in)
	}
}

// readCached takes only a file that is as save left it.
func readCached(server, path string) (*menu.Catalog, error) {
	saved, err := readJSON(path)
	if err != nil {
		return nil, err
	}
	if saved.Get("checksum").Text() != checksum(path, saved.Without("checksum")) {
		return nil, fmt.Errorf("%s is damaged", path)
	}
	return catalogOf(server, path, saved)
}

// checksum covers the file's name too, which says whose catalog it is.
func checksum(path string, saved wire.Value) string {
	return config.Hash(append([]byte(filepath.Base(path)), saved.Compact()...))
}

// withdrawCached stops offering what only the cache vouched for.
func (in *Instance) withdrawCached() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	// A lazy server keeps its tools, since only a call would show that it works again.
	return !in.server().Lazy && in.lists[wire.Tools].readAt.IsZero() && in.catalog.Swap(nil) != nil
}

func (in *Instance) loadCatalogFile() error {
	catalog, err := readCatalog(in.Name(), in.server().Catalog)
	if err != nil {
		return fmt.Errorf("catalog: %w", err)
	}
	in.catalog.Store(catalog)
	in.changed(in)
	return nil
}

// readCatalog takes a saved catalog, a tools/list result or reply, or a bare array of tools.
func readCatalog(server, path string) (*menu.Catalog, error) {
	saved, err := readJSON(path)
	if err != nil {
		return nil, err
	}
	return catalogOf(server, path, saved)
}

func readJSON(path string) (wire.Value, error) {
	text, err := fsutil.ReadText(path) // PowerShell saves output as UTF-16
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	saved, err := wire.Validate([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return saved.Compact(), nil
}

func catalogOf(server, path string, saved wire.Value) (*menu.Catalog, error) {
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
		return nil, fmt.Errorf(`%s has no "tools" array; maitre tools --json writes such a file`, path)
	}
	return catalog, nil
}

// save keeps the catalog for the next run.
func (in *Instance) save() {
	catalog := in.Catalog()
	if in.cacheDir == "" || catalog == nil || catalog == in.saved {
		return
	}
	in.saved = catalog
	greeting := wire.Object{}.Set("protocolVersion", wire.String(string(catalog.Revision))).
		Set("capabilities", catalog.Capabilities).Set("serverInfo", catalog.Info).Set("instructions", catalog.Instructions)
	fields := wire.Object{}.Set("initialize", greeting.Encode())
	if catalog.OverHTTP {
		fields = fields.Set("overHTTP", wire.True)
	}
	for list, kind := range wire.Lists {
		fields = fields.Set(kind.Field, wire.Array(catalog.Entries[list]...))
	}
	path := in.cachePath()
	fields = fields.Set("checksum", wire.String(checksum(path, fields.Encode())))
	err := os.MkdirAll(in.cacheDir, 0o700)
	if err == nil {
		err = fsutil.WriteFile(path, fields.Encode(), 0o600)
	}
	if err != nil {
		in.warn("its tools could not be cached, so the next start will wait for it: " + err.Error())
	}
}
