package pins

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Diff names each field that differs, with its old value after "-" and its new
// one after "+". Values are JSON, in which whatever cannot be seen is an escape.
func (c Change) Diff() string {
	var d diff
	if c.Before == nil {
		c.Before = wire.EmptyObject // an added tool shows field by field too
	}
	d.compare("", c.Before.Canonical(), c.After.Canonical())
	return d.String()
}

type diff struct{ strings.Builder }

// compare takes canonical values, of which one may be missing.
func (d *diff) compare(path string, before, after wire.Value) {
	switch {
	case string(before) == string(after):
	case hasPlainKeys(before) && hasPlainKeys(after):
		keys := append(keysOf(before), keysOf(after)...)
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			d.compare(join(path, key), before.Get(key), after.Get(key))
		}
	case before.IsString() && after.IsString():
		d.heading(path)
		d.compareLines(strings.SplitAfter(before.Text(), "\n"), strings.SplitAfter(after.Text(), "\n"))
	default:
		d.heading(path)
		d.line('-', before)
		d.line('+', after)
	}
}

// compareLines leaves out the lines that both texts begin and end with.
func (d *diff) compareLines(before, after []string) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	for _, text := range before {
		d.line('-', wire.String(text))
	}
	for _, text := range after {
		d.line('+', wire.String(text))
	}
}

func (d *diff) heading(path string) {
	if path == "" {
		path = "(the whole definition)"
	}
	fmt.Fprintf(d, "  %s\n", prose.EscapeJSON(path))
}

func (d *diff) line(sign rune, v wire.Value) {
	if len(v) > 0 {
		fmt.Fprintf(d, "    %c %s\n", sign, prose.EscapeJSON(string(v)))
	}
}

// hasPlainKeys reports whether v is an object with no key twice. Going through
// any other key by key would hide one of the values.
func hasPlainKeys(v wire.Value) bool {
	if !v.IsObject() {
		return false
	}
	keys := keysOf(v)
	return len(slices.Compact(keys)) == len(keys)
}

func keysOf(object wire.Value) (keys []string) {
	for member := range object.Members() {
		keys = append(keys, member.Key.Text())
	}
	return keys
}

// join quotes a key that could be taken for part of a path.
func join(path, key string) string {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$", r)
	}
	if key == "" || strings.ContainsFunc(key, isOdd) {
		key = string(wire.String(key))
	}
	if path == "" {
		return key
	}
	return path + "." + key
}
