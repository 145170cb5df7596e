package menu

import (
	"bytes"
	"slices"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// word returns the text of a JSON string, without a copy unless it has escapes.
func word(key wire.Value) []byte {
	if bytes.IndexByte(key, '\\') >= 0 {
		return []byte(key.Text())
	}
	return key[1 : len(key)-1]
}

// update applies change to a member of the definition, if it has that member.
func (e *entry) update(key string, change edit) {
	if old := e.definition.Get(key); old != nil {
		e.definition = e.definition.Set(key, change(old))
	}
}

func all(values []wire.Value, holds func(wire.Value) bool) bool {
	return !slices.ContainsFunc(values, func(v wire.Value) bool { return !holds(v) })
}

func contains(values []wire.Value, v wire.Value) bool {
	return slices.ContainsFunc(values, func(other wire.Value) bool { return bytes.Equal(other, v) })
}

// appendNew appends those of more that values does not have.
func appendNew(values []wire.Value, more ...wire.Value) []wire.Value {
	for _, v := range more {
		if !contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// encode puts the definition together, or returns the server's own bytes if nothing changed.
func (e *entry) encode() wire.Value {
	rest := e.definition
	for member := range e.source.Members() {
		if len(rest) == 0 || !bytes.Equal(rest[0].Key, member.Key) || !bytes.Equal(rest[0].Value, member.Value) {
			return e.definition.Encode()
		}
		rest = rest[1:]
	}
	if len(rest) > 0 {
		return e.definition.Encode()
	}
	return e.source
}
