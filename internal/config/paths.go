package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// Find returns the config file to use: flag, else MAITRE_CONFIG, else maitre.yaml
// in the working folder, else in the user's config folder. When it finds none,
// its error is an *Error that wraps fs.ErrNotExist.
func Find(flag string, skipWorkingDir bool) (string, error) {
	if named := cmp.Or(flag, os.Getenv("MAITRE_CONFIG")); named != "" {
		return fsutil.ExpandHome(named), nil
	}
	folders := userConfigDirs()
	if !skipWorkingDir {
		folders = append([]string{"."}, folders...)
	}
	var tried []string
	for _, folder := range folders {
		for _, name := range []string{"maitre.yaml", "maitre.yml"} {
			if path := filepath.Join(folder, name); fsutil.Exists(path) {
				return path, nil
			}
		}
		tried = append(tried, folder+string(filepath.Separator)+"maitre.yaml")
	}
	message := "no config file"
	if len(tried) > 0 {
		message += " at " + strings.Join(tried, " or ")
	}
	if skipWorkingDir && (fsutil.Exists("maitre.yaml") || fsutil.Exists("maitre.yml")) {
		message += " (the one in the working folder is not used unasked, as a client may start maitre in anyone's folder)"
	}
	message += `; name one with --config FILE or MAITRE_CONFIG, or try "maitre demo"`
	return "", &Error{Problems: []Problem{{Message: message}}, Cause: fs.ErrNotExist}
}

// userConfigDirs lists maitre's folders among the user's settings, the preferred one first.
func userConfigDirs() []string {
	folders := []string{envDir("XDG_CONFIG_HOME")}
	switch runtime.GOOS {
	case "windows":
		folders = append(folders, cmp.Or(envDir("APPDATA"), fsutil.InHome("AppData/Roaming")))
	case "darwin":
		folders = append(folders, fsutil.InHome("Library/Application Support"), fsutil.InHome(".config"))
	default:
		folders[0] = cmp.Or(folders[0], fsutil.InHome(".config"))
	}
	var dirs []string
	for _, folder := range folders {
		if folder != "" {
			dirs = append(dirs, filepath.Join(folder, "maitre"))
		}
	}
	return dirs
}

// DataDir returns the absolute path of the folder for maitre's state: flag, else
// MAITRE_DATA_DIR, else maitre in the user's state folder. It does not create it.
func DataDir(flag string) (string, error) {
	if named := cmp.Or(flag, os.Getenv("MAITRE_DATA_DIR")); named != "" {
		dir, err := filepath.Abs(fsutil.ExpandHome(named))
		if err != nil {
			return "", fmt.Errorf("data folder %q: %w; give a full path", named, err)
		}
		return dir, nil
	}
	state := envDir("XDG_STATE_HOME")
	switch {
	case state != "":
	case runtime.GOOS == "windows":
		state = cmp.Or(envDir("LOCALAPPDATA"), fsutil.InHome("AppData/Local"))
	case runtime.GOOS == "darwin":
		state = fsutil.InHome("Library/Application Support")
	default:
		state = fsutil.InHome(".local/state")
	}
	if state == "" {
		return "", errors.New("this user has no home folder to keep data in; name a folder with --data-dir DIR or MAITRE_DATA_DIR")
	}
	return filepath.Join(state, "maitre"), nil
}

func envDir(name string) string {
	if dir := os.Getenv(name); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

func absolute(dir, path string) string {
	path = fsutil.ExpandHome(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// asURI leaves a URI as it is, and turns a path into a file URI.
func asURI(dir, text string) string {
	if strings.Contains(text, "://") || strings.HasPrefix(text, "file:/") {
		return text
	}
	path := "/" + strings.TrimPrefix(filepath.ToSlash(absolute(dir, text)), "/")
	return (&url.URL{Scheme: "file", Path: path}).String()
}
