package menu

import (
	"bytes"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// keyBytes returns the text of a JSON string, without a copy unless it has escapes.
func keyBytes(key wire.Value) []byte {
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

// membersByKey indexes an object. Of a repeated key, the last value counts.
func membersByKey(object wire.Value) map[string]wire.Value {
	byKey := map[string]wire.Value{}
	for member := range object.Members() {
		byKey[member.Key.Text()] = member.Value
	}
	return byKey
}

// An objectBuilder has the Get and Set of a wire.Object, in constant time.
type objectBuilder struct {
	object wire.Object      // a nil value marks a member that was removed
	places map[string][]int // of each key in object
}

func newObjectBuilder(object wire.Object) objectBuilder {
	b := objectBuilder{object, map[string][]int{}}
	for i, member := range object {
		key := member.Key.Text()
		b.places[key] = append(b.places[key], i)
	}
	return b
}

func (b *objectBuilder) get(key string) wire.Value {
	if places := b.places[key]; places != nil {
		return b.object[places[len(places)-1]].Value
	}
	return nil
}

func (b *objectBuilder) set(key string, value wire.Value) {
	if b.places[key] == nil {
		b.places[key], b.object = []int{len(b.object)}, append(b.object, wire.Member{Key: wire.String(key)})
	}
	for _, i := range b.places[key] {
		b.object[i].Value = nil
	}
	b.places[key] = b.places[key][:1]
	b.object[b.places[key][0]].Value = value
}

func (b *objectBuilder) members() wire.Object {
	return slices.DeleteFunc(b.object, func(m wire.Member) bool { return m.Value == nil })
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
