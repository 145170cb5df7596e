//go:build unix

package process

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// installFolders lists where installers put programs, the user's own first.
func installFolders(home string) []string {
	folders := []string{os.Getenv("NVM_BIN"), nvmFolder(cmp.Or(os.Getenv("NVM_DIR"), filepath.Join(home, ".nvm"))), os.Getenv("PNPM_HOME")}
	for folder := range strings.SplitSeq(".local/bin,.volta/bin,.cargo/bin,.bun/bin,.deno/bin,go/bin,bin,.npm-global/bin,"+
		".asdf/shims,.local/share/mise/shims,.pyenv/shims,.local/share/pnpm,Library/pnpm,.local/share/fnm/aliases/default/bin,"+
		"Library/Application Support/fnm/aliases/default/bin,.docker/bin,.orbstack/bin,.rd/bin,.dotnet/tools,.nix-profile/bin", ",") {
		folders = append(folders, filepath.Join(home, folder))
	}
	return append(folders, "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/opt/local/bin",
		"/usr/local/go/bin", "/Applications/Docker.app/Contents/Resources/bin", "/snap/bin", "/run/current-system/sw/bin",
		"/usr/bin", "/bin")
}

// nvmFolder picks the newest Node that fits nvm's default alias, or else the newest of all.
func nvmFolder(root string) string {
	versions := filepath.Join(root, "versions", "node")
	entries, _ := os.ReadDir(versions)
	if len(entries) == 0 {
		return ""
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return slices.Compare(versionNumbers(b.Name()), versionNumbers(a.Name())) })
	alias, _ := os.ReadFile(filepath.Join(root, "alias", "default"))
	wanted := "v" + strings.TrimPrefix(strings.TrimSpace(string(alias)), "v") + "."
	chosen := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name()+".", wanted) })
	return filepath.Join(versions, entries[max(chosen, 0)].Name(), "bin")
}

func versionNumbers(name string) []int {
	var numbers []int
	for part := range strings.SplitSeq(strings.TrimPrefix(name, "v"), ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}

// systemVariables gives values for what a client may have stripped.
func systemVariables() map[string]string { return map[string]string{"HOME": fsutil.HomeDir()} }
