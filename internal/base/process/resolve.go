package process

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

const onWindows = runtime.GOOS == "windows"

// Resolve returns the full path of command, for a server that runs in dir with
// env as its own variables. A bare name is looked for on PATH and then in the
// usual install folders, as desktop clients give a thin PATH; never in dir.
func Resolve(command, dir string, env map[string]string) (string, error) {
	if command == "" {
		return "", errors.New("the command is empty")
	}
	command = fsutil.ExpandHome(command)
	if strings.Contains(filepath.ToSlash(command), "/") {
		return resolvePath(command, dir, env)
	}
	folders := pathFolders(dir, env)
	if path, ok := findIn(folders, command, env); ok {
		return path, nil
	}
	usual := usualFolders(folders)
	if path, ok := findIn(usual, command, env); ok {
		return path, nil
	}
	if err := checkOneWord(command); err != nil {
		return "", err
	}
	return "", fmt.Errorf("%q is not on PATH; install it, or set command to its full path (looked in %s)",
		command, strings.Join(slices.Compact(append(folders, usual...)), ", "))
}

func resolvePath(command, dir string, env map[string]string) (string, error) {
	path := absolute(command, dir)
	if found, ok := runnable(path, env); ok {
		return found, nil
	}
	if isDir(path) {
		return "", fmt.Errorf("%q is a folder; set command to a program", path)
	}
	if _, err := os.Stat(path); err == nil {
		return "", fmt.Errorf("%q is not executable; make it so (chmod +x), or set command to its interpreter and put it in args", path)
	}
	if !isDir(filepath.Dir(path)) || strings.Contains(command, " -") {
		if err := checkOneWord(command); err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("%q does not exist; set command to the program's full path", path)
}

// checkOneWord quotes only the first word, as arguments may hold a secret.
func checkOneWord(command string) error {
	if first, _, spaced := strings.Cut(command, " "); spaced {
		return fmt.Errorf("the command that starts with %q was not found; check its path, and put any arguments in args", first)
	}
	return nil
}

func absolute(path, dir string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// pathFolders leaves out relative entries unless the config gave them: a client
// starts maitre in whatever folder is open, which may be a stranger's.
func pathFolders(dir string, env map[string]string) []string {
	list, configured := lookup(env, "PATH")
	if !configured {
		list = os.Getenv("PATH")
	}
	var folders []string
	for _, folder := range filepath.SplitList(list) {
		if filepath.IsAbs(folder) || configured && folder != "" {
			folders = append(folders, absolute(folder, dir))
		}
	}
	return folders
}

// usualFolders returns the install folders that exist and are not among known.
func usualFolders(known []string) []string {
	var folders []string
	for _, folder := range installFolders(fsutil.HomeDir()) {
		if filepath.IsAbs(folder) && !slices.Contains(known, folder) && !slices.Contains(folders, folder) && isDir(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func findIn(folders []string, name string, env map[string]string) (string, bool) {
	for _, folder := range folders {
		if path, ok := runnable(filepath.Join(folder, name), env); ok {
			return path, true
		}
	}
	return "", false
}

func runnable(path string, env map[string]string) (string, bool) {
	candidates := []string{path}
	if onWindows {
		configured, _ := lookup(env, "PATHEXT")
		candidates = withExtensions(path, cmp.Or(configured, os.Getenv("PATHEXT")))
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() && (onWindows || info.Mode()&0o111 != 0) {
			return candidate, true
		}
	}
	return "", false
}

// withExtensions lists the files that path may mean on Windows. The bare name
// is not one: beside npx.cmd lies an npx that is a Unix shell script.
func withExtensions(path, pathExt string) []string {
	startable := []string{".com", ".exe", ".bat", ".cmd"}
	if slices.Contains(startable, strings.ToLower(filepath.Ext(path))) {
		return []string{path}
	}
	var paths []string
	for _, ext := range append(strings.Split(strings.ToLower(pathExt), ";"), startable...) {
		if slices.Contains(startable, ext) && !slices.Contains(paths, path+ext) {
			paths = append(paths, path+ext)
		}
	}
	return paths
}

// childPath is PATH with what a launcher needs to find its own interpreter.
func childPath(spec Spec, program string) string {
	folders := pathFolders(spec.Dir, spec.Env)
	_, configured := lookup(spec.Env, "PATH")
	if beside := filepath.Dir(program); !slices.Contains(folders, beside) {
		// An npx must run under the node that it was installed with.
		if _, ok := findIn([]string{beside}, "node", spec.Env); ok && configured {
			folders = append(folders, beside)
		} else if ok {
			folders = slices.Insert(folders, 0, beside)
		}
	}
	if !configured {
		folders = append(folders, usualFolders(folders)...)
	}
	return strings.Join(folders, string(os.PathListSeparator))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
