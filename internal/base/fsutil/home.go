package fsutil

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// HomeDir returns the user's folder, or "". It asks the system when a client has stripped the environment.
func HomeDir() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if u, err := user.Current(); err == nil {
		return u.HomeDir
	}
	return ""
}

// InHome returns path under the home folder, or "" if there is none.
func InHome(path string) string {
	if home := HomeDir(); home != "" {
		return filepath.Join(home, path)
	}
	return ""
}

// ExpandHome replaces a leading "~" with the home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		return cmp.Or(InHome(path[1:]), path)
	}
	return path
}
