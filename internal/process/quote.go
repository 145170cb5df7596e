package process

import (
	"runtime"
	"strings"
)

// QuotePath writes a path so that the user's shell reads it as one word.
func QuotePath(path string) string {
	if runtime.GOOS == "windows" { // where a path cannot hold a double quote
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
