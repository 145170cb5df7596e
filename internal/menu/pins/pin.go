package pins

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

func ownerOf(cfg *config.Config, server *config.Server) store.PinOwner {
	return store.PinOwner{Config: cfg.Path, Server: server.Name, Identity: server.StableIdentity()}
}

// pinsOf leaves out entries with no name, which no menu offers.
func pinsOf(tools []wire.Value) []store.Pin {
	pins := make([]store.Pin, 0, len(tools))
	for _, definition := range tools {
		if definition.Get("name").IsString() {
			pins = append(pins, pinOf(definition))
		}
	}
	return pins
}

func pinOf(definition wire.Value) store.Pin {
	text := appendCanonical(make([]byte, 0, len(definition)), definition)
	sum := sha256.Sum256(text)
	return store.Pin{Tool: definition.Get("name").Text(), Digest: hex.EncodeToString(sum[:]), Definition: text}
}

// A field is a member of an object, with its key decoded.
type field struct {
	key   string
	value wire.Value
}

// sortedFields keeps a repeated key's values in their order, since readers differ on which counts.
func sortedFields(object wire.Value) []field {
	var fields []field
	for member := range object.Members() {
		fields = append(fields, field{member.Key.Text(), member.Value})
	}
	slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
	return fields
}

// appendCanonical spells v with sorted keys, no white space and the fewest
// escapes. Stored digests depend on it: a change here unpins every tool.
func appendCanonical(out []byte, v wire.Value) []byte {
	switch {
	case v.IsString():
		return wire.AppendString(out, v.Text())
	case v.IsArray():
		out = append(out, '[')
		for i, item := range v.Items() {
			out = appendCanonical(separate(out, i), item)
		}
		return append(out, ']')
	case v.IsObject():
		out = append(out, '{')
		for i, f := range sortedFields(v) {
			out = appendCanonical(append(wire.AppendString(separate(out, i), f.key), ':'), f.value)
		}
		return append(out, '}')
	}
	return append(out, v...)
}

func separate(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}
