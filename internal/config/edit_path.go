package config

import (
	"errors"
	"reflect"
	"slices"
)

// locate turns a path in maitre's own spelling into the path in the file.
func (d *draft) locate(path []string) []string {
	if len(path) < 2 || path[0] != "servers" {
		return path
	}
	if own := d.locateDeclared(path); own != nil {
		return own
	}
	blocks := d.serverBlocks()
	if len(blocks) == 0 || len(blocks) == 1 && slices.Equal(blocks[0], path[:1]) {
		return path
	}
	// A project's server may be offered under another name, so its place is what tells.
	server := d.translated().follow(path[:2])
	for _, block := range blocks {
		for _, n := range d.root.follow(block).children() {
			if server != nil && n.keyAt == server.keyAt || server == nil && n.key == path[1] && len(block) < 3 {
				return slices.Concat(block, []string{n.key}, path[2:])
			}
		}
	}
	if first := blocks[0]; len(first) == 0 || d.format != yamlFormat && len(first) < 3 {
		return slices.Concat(first, path[1:])
	}
	return path
}

// serverBlocks lists the paths of the maps that hold servers; the empty path for a bare map.
func (d *draft) serverBlocks() [][]string {
	var blocks [][]string
	for _, key := range blockKeys() {
		if block := d.root.get(key); block != nil && !looksLikeServer(block) {
			blocks = append(blocks, []string{key})
		}
	}
	if blocks == nil && slices.ContainsFunc(d.root.items, isBareServer) {
		blocks = append(blocks, nil)
	}
	if d.format == yamlFormat {
		return blocks
	}
	if d.root.get("mcp").hasAny("servers") {
		blocks = append(blocks, []string{"mcp", "servers"})
	}
	for _, project := range d.root.get("projects").children() {
		blocks = append(blocks, []string{"projects", project.key, "mcpServers"})
	}
	return blocks
}

func (d *draft) translated() *node { return newSource(d.name).translated([]byte(d.text)) }

// checkEffect refuses a key that another client's dialect would overrule or ignore.
func (d *draft) checkEffect(path []string, value *node) error {
	switch {
	case len(path) == 3 && path[0] == "servers" && slices.Contains([]string{"enabled", "include", "exclude"}, path[2]):
		if got := d.translated().follow(path); got != nil && !same(got, value) {
			return errors.New(`another client's key, such as "disabled" or a tool filter, overrules it; remove that key first`)
		}
	case d.format == jsonFormat && hasKey[Config](path[0]):
		if root := d.translated(); root != nil && root.get(path[0]) == nil {
			return errors.New(`maitre reads only servers from this file; move them to a maitre.yaml with "maitre init --from"`)
		}
	}
	return nil
}

// An emptiness is what a map means when it has no keys.
type emptiness int

const (
	emptyIsNothing emptiness = iota // as if it were absent
	emptyIsEntry                    // its name alone makes a server, a profile or a variant
	emptyIsValue                    // it is sent as {}
)

func whenEmpty(path []string) emptiness {
	t, last := reflect.TypeFor[Config](), key{}
	for _, name := range path {
		switch {
		case t.Kind() == reflect.Struct:
			keys := keysOf(t)
			i := slices.IndexFunc(keys, func(k key) bool { return k.name == name })
			if i < 0 {
				return emptyIsNothing
			}
			last, t = keys[i], keys[i].typ
		case t.Kind() == reflect.Slice && !isJSON(t):
			t = t.Elem()
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	switch {
	case isJSON(t) && last.form == "":
		return emptyIsValue
	case isNamed(t) && last.name != "tools" && last.name != "params":
		return emptyIsEntry
	}
	return emptyIsNothing
}
