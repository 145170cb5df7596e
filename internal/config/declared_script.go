package config

import (
	"slices"
	"strings"
)

// findScript looks for a placeholder that a shell or an interpreter would read as code. It returns
// that word's index, the program and what to write instead. fed says that stdin has a placeholder.
func findScript(words []string, fed bool) (at int, program, fix string) {
	wrapped := isOneOf(programName(words[0]), "env sudo doas nice nohup timeout time xargs busybox wsl")
	for i, word := range words {
		name, rest := programName(word), words[i+1:]
		runs := i == 0 || wrapped // elsewhere the word may be only an argument, as in "man bash"
		var code int              // how many of the next words are code, or say where it is
		inline := false
		fix = "read the value from an argument after the script, or from env"
		switch {
		case isOneOf(name, "sh bash zsh dash ash ksh mksh fish csh tcsh"):
			code, inline = scriptEnd(rest, "c", "-o +o -O +O --rcfile --init-file", "--command")
			if fed && !inline && slices.Contains(rest, "-s") {
				code = len(rest) + 1
			}
			fix = `pass it after the script, as in [sh, -c, 'echo "$1"', sh, "{{name}}"], or in env`
		case isOneOf(name, "python pypy py"):
			code, inline = scriptEnd(rest, "c", "-W -X", "")
		case isOneOf(name, "node nodejs ruby perl php lua rscript osascript"):
			code, inline = scriptEnd(rest, "eEpr", "-I", "--eval --print")
		case isOneOf(name, "awk gawk mawk"):
			code, _ = scriptEnd(rest, "", "-F -v", "")
		case isOneOf(name, "cmd powershell pwsh"):
			code, inline = len(rest), slices.ContainsFunc(rest, func(w string) bool { return isOneOf(strings.ToLower(w), "/c /k -c -command") })
			if file := slices.IndexFunc(rest, func(w string) bool { return strings.EqualFold(w, "-File") }); file >= 0 && !inline {
				code = file + 2
			}
			fix = "put the script in a file, or pass the value in env"
		case isOneOf(name, "ssh su"):
			code, fix = len(rest), "pass the value on stdin"
		default:
			continue
		}
		if !runs && !inline {
			continue
		}
		if j := firstPlaceholder(name, rest[:min(code, len(rest))]); j >= 0 {
			return i + 1 + j, name, fix
		}
		if fed && code > len(rest) { // with no script named, it reads one from stdin
			return i, name, fix
		}
	}
	return 0, "", ""
}

// firstPlaceholder spares awk's "-v name={{value}}", which is its way to take data.
func firstPlaceholder(program string, words []string) int {
	for i, word := range words {
		if hasPlaceholder(word) && (!strings.HasSuffix(program, "awk") || i == 0 || words[i-1] != "-v") {
			return i
		}
	}
	return -1
}

// scriptEnd counts the words up to and including the script, or its file; one more than there are if none is
// named. letters and long are the options that announce inline code, and valued those that take a value.
func scriptEnd(words []string, letters, valued, long string) (count int, inline bool) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		option, _, joined := strings.Cut(word, "=")
		switch {
		case isOneOf(word, valued), isShortOption(word) && isOneOf("-"+word[len(word)-1:], valued): // as in -euo pipefail
			inline = inline || isShortOption(word) && strings.ContainsAny(word, letters)
			i++
		case isOneOf(option, long):
			inline = true
			if joined {
				return i + 1, true
			}
		case isShortOption(word):
			inline = inline || strings.ContainsAny(word, letters)
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"):
		case letters != "c" && i+1 < len(words) && isShortOption(words[i+1]) && strings.ContainsAny(words[i+1], letters) && inline:
			// Another line of the script follows, as in perl -e … -e ….
		default:
			return i + 1, inline
		}
	}
	return len(words) + 1, inline
}

func isShortOption(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

// programName reduces C:\Python\python3.12.exe to python.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	return strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.")
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
