package sdkgen

import (
	"strconv"
	"strings"
)

// A scope hands out names that differ from one another and from its reserved words.
type scope struct {
	reserved string // with a space on either side of each
	taken    map[string]bool
	last     map[string]int // the highest number that each name was given
}

func newScope(reserved ...string) *scope {
	return &scope{reserved: " " + strings.Join(reserved, " ") + " ", taken: map[string]bool{}, last: map[string]int{}}
}

func (s *scope) isFree(name string) bool {
	return !s.taken[name] && !strings.Contains(s.reserved, " "+name+" ")
}

// claim takes a name made of ASCII letters, digits and underscores.
func (s *scope) claim(name string) string {
	if name == "" {
		name = "unnamed"
	} else if name[0] >= '0' && name[0] <= '9' {
		name = "_" + name
	}
	free := name
	if !s.taken[name] && !s.isFree(name) {
		free += "_"
	}
	for !s.isFree(free) {
		s.last[name] = max(s.last[name], 1) + 1
		free = name + "_" + strconv.Itoa(s.last[name])
	}
	s.taken[free] = true
	return free
}

// words splits a name at punctuation and at humps, in lower case. It keeps only ASCII.
func words(name string) []string {
	var spaced []byte
	isLower := func(i int) bool { return i < len(name) && name[i] >= 'a' && name[i] <= 'z' }
	for i, c := range []byte(name) {
		switch {
		case c >= 'A' && c <= 'Z':
			if i > 0 && (isLower(i-1) || isLower(i+1)) {
				spaced = append(spaced, ' ')
			}
			spaced = append(spaced, c-'A'+'a')
		case isLower(i), c >= '0' && c <= '9':
			spaced = append(spaced, c)
		default:
			spaced = append(spaced, ' ')
		}
	}
	return strings.Fields(string(spaced))
}

func snakeCase(name string) string { return strings.Join(words(name), "_") }

func pascalCase(name string) string {
	return strings.Join(each(words(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }), "")
}

func camelCase(name string) string {
	pascal := pascalCase(name)
	first := min(1, len(pascal))
	return strings.ToLower(pascal[:first]) + pascal[first:]
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}
