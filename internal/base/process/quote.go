package process

import (
	"fmt"
	"strings"
)

// batchCommandLine has cmd.exe run a .cmd or .bat file with args as plain text.
// cmd.exe does not follow the quoting rules of other Windows programs.
func batchCommandLine(script string, args []string) (string, error) {
	words := make([]string, 0, len(args)+1)
	for i, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", fmt.Errorf("argument %d holds a line break, which %q cannot be given; pass it in env instead", i, script)
		}
		words = append(words, quoteForBatch(word))
	}
	return `cmd.exe /d /e:ON /v:OFF /s /c "` + strings.Join(words, " ") + `"`, nil
}

func quoteForBatch(word string) string {
	const plain = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@\`
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	out, backslashes := []byte{'"'}, 0
	for _, c := range []byte(word) {
		switch c {
		case '"':
			out = append(out, strings.Repeat(`\`, backslashes)+`""`...)
		case '%':
			// An empty substring of %cd% keeps cmd.exe from seeing a variable's name.
			out = append(out, `%%cd:~,%`...)
		default:
			out = append(out, c)
		}
		backslashes++
		if c != '\\' {
			backslashes = 0
		}
	}
	return string(out) + strings.Repeat(`\`, backslashes) + `"`
}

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
