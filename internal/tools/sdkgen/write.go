package sdkgen

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
)

const (
	manifestFile = ".maitre-sdk.json"
	noHash       = "none"
)

// A manifest says what was last written to a folder. A file is ours only while it still has that hash.
type manifest struct {
	Language Language          `json:"language"`
	Files    map[string]string `json:"files"`
}

// A Destination is a folder for generated files, which may hold the user's own too.
type Destination struct {
	Dir       string
	Language  Language
	Force     bool // overwrite the user's files where they are in the way
	KeepStale bool // remove nothing, as the menu is incomplete
}

// Changes lists what Write did besides writing.
type Changes struct {
	Removed []string // no longer needed
	Kept    []string // no longer needed, but edited
}

// Write brings the folder up to date. If one of the user's files is in the way, it changes nothing.
func (d Destination) Write(files []File) (Changes, error) {
	old, err := d.readManifest()
	if err != nil {
		return Changes{}, err
	}
	if files, err = d.checkConflicts(files, old); err != nil {
		return Changes{}, err
	}
	if err := os.MkdirAll(d.Dir, 0o755); err != nil {
		return Changes{}, err
	}
	now := manifest{Language: d.Language, Files: maps.Clone(old.Files)}
	for _, file := range files {
		if err = d.put(file.Name, []byte(file.Text)); err != nil {
			break // the manifest must still say which files are ours
		}
		now.Files[file.Name] = hash([]byte(file.Text))
		delete(old.Files, file.Name)
	}
	var changes Changes
	if err == nil && !d.KeepStale {
		changes, err = d.removeStale(old, now)
	}
	data, _ := json.MarshalIndent(now, "", "  ") // it holds only strings
	return changes, errors.Join(err, d.put(manifestFile, append(data, '\n')))
}

func (d Destination) readManifest() (manifest, error) {
	path := filepath.Join(d.Dir, manifestFile)
	var m manifest
	data, err := fsutil.ReadNamedFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return m, fmt.Errorf("cannot use %s as a folder: %w", d.Dir, err)
	case json.Unmarshal(data, &m) != nil:
		return m, fmt.Errorf("%s is damaged; delete it, and pass --force", path)
	case m.Language != d.Language:
		return m, fmt.Errorf("%s holds wrappers in %s; choose another folder with --out", d.Dir, m.Language)
	}
	if m.Files == nil {
		m.Files = map[string]string{}
	}
	// A manifest may come with a repository, and must not reach out of its folder.
	maps.DeleteFunc(m.Files, func(name, sum string) bool {
		return !filepath.IsLocal(name) || filepath.Base(name) != name || sum == noHash
	})
	return m, nil
}

// checkConflicts returns the files to write, or says which of the user's are in the way.
func (d Destination) checkConflicts(files []File, old manifest) (toWrite []File, err error) {
	var theirs []string
	for _, file := range files {
		found := d.hashOf(file.Name)
		switch {
		case found == "" || found == old.Files[file.Name] || found == hash([]byte(file.Text)):
		case file.Name == packageFile:
			continue // the user's own will do
		case !d.Force:
			theirs = append(theirs, file.Name)
		}
		toWrite = append(toWrite, file)
	}
	if theirs != nil {
		return nil, fmt.Errorf("nothing was written: in %s, you wrote or edited %s; move your work, choose another folder with --out, or overwrite it with --force",
			d.Dir, strings.Join(theirs, ", "))
	}
	return toWrite, nil
}

func (d Destination) removeStale(stale, now manifest) (changes Changes, err error) {
	for _, name := range slices.Sorted(maps.Keys(stale.Files)) {
		switch found := d.hashOf(name); {
		case found == "", name == packageFile:
		case found != stale.Files[name]:
			changes.Kept = append(changes.Kept, name)
		default:
			if err := os.Remove(filepath.Join(d.Dir, name)); err != nil {
				return changes, err
			}
			changes.Removed = append(changes.Removed, name)
		}
		delete(now.Files, name)
	}
	return changes, nil
}

// put leaves alone a file that is up to date, and replaces a link instead of following it.
func (d Destination) put(name string, data []byte) error {
	path := filepath.Join(d.Dir, name)
	if d.hashOf(name) == hash(data) {
		return nil
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return fsutil.WriteFile(path, data, 0o644)
}

// hashOf gives "" for a file that is not there, and noHash for one that is not a readable file.
func (d Destination) hashOf(name string) string {
	path := filepath.Join(d.Dir, name)
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	if info.Mode().IsRegular() {
		if data, err := os.ReadFile(path); err == nil {
			return hash(data)
		}
	}
	return noHash
}

// hash overlooks the line ends that git may have changed.
func hash(data []byte) string {
	return config.Hash(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}
