package process

import "strings"

// QuotePath writes a path so that the user's shell reads it as one word. One that needs no quotes gets none.
func QuotePath(path string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if path != "" && strings.Trim(path, plain) == "" {
		return path
	}
	if onWindows { // where a path cannot hold a double quote
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
