package setup

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Init writes secrets, then the config, then the state file, and may be killed between
// any two. So it takes over what it finds already written and the state file does not know.

// hasUnrecorded reports whether the config starts or reaches a server of that name as keys do, and no import led to it.
func (im *importer) hasUnrecorded(name string, keys wire.Value) bool {
	i := slices.IndexFunc(im.written, func(e config.Entry) bool { return e.Name == name })
	if i < 0 || slices.ContainsFunc(im.Imports, func(r imported) bool { return r.Server == name }) {
		return false
	}
	// Reading it back gives it the spelling of what is written.
	wanted, _, err := config.Translate(im.cfg.Path, newConfig(wire.Object{}.Set(name, keys), nil, nil))
	return err == nil && len(wanted) == 1 && !slices.ContainsFunc(launchKeys, func(key string) bool {
		return !bytes.Equal(wanted[0].Keys.Get(key).Canonical(), im.written[i].Keys.Get(key).Canonical())
	})
}

var launchKeys = []string{"command", "args", "env", "env_file", "cwd", "url", "headers", "transport", "enabled"}

// secretsFor moves an entry's secrets to files of a name that is free, or that already holds just these.
func (im *importer) secretsFor(name string, entry wire.Value) (keys wire.Value, files map[string]string) {
	onDisk, _ := os.ReadDir(im.folder) // there may be none yet
	freeName(strings.ToLower(plainName(name)), "-", func(stem string) bool {
		keys, files = moveSecrets(entry, im.folder, stem)
		for file := range im.secrets {
			if strings.HasPrefix(file, stem+".") {
				return true
			}
		}
		return slices.ContainsFunc(onDisk, func(file os.DirEntry) bool {
			if !strings.HasPrefix(file.Name(), stem+".") {
				return false
			}
			text, err := os.ReadFile(filepath.Join(im.folder, file.Name()))
			return err != nil || files[file.Name()] == "" || files[file.Name()] != string(text)
		})
	})
	return keys, files
}

// nameProfile gives a source a profile: a new one, or an unrecorded one that has just the source's servers.
func (im *importer) nameProfile(s *source, servers []string) {
	servers = slices.Compact(slices.Sorted(slices.Values(servers)))
	im.Profiles[s.file] = freeName(s.profileName(), "-", func(name string) bool {
		for _, recorded := range im.Profiles {
			if recorded == name {
				return true
			}
		}
		p := im.profile(name)
		return p != nil && (p.Servers == nil || !slices.Equal(slices.Sorted(slices.Values(p.Servers)), servers))
	})
}
