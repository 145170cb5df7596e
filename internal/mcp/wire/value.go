package wire

import (
	"bytes"
	"iter"
	"math"
	"strconv"
)

// A Value is one valid JSON value as it was written, with no space around it.
// Nil means absent. A Value is never changed in place: edits return a new one,
// so values may share memory and be read from any goroutine.
type Value []byte

// Values that are needed often.
var (
	Null        = Value("null")
	True        = Value("true")
	False       = Value("false")
	EmptyObject = Value("{}")
	EmptyArray  = Value("[]")
)

// IsObject reports whether v is a JSON object.
func (v Value) IsObject() bool { return len(v) > 1 && v[0] == '{' }

// IsArray reports whether v is a JSON array.
func (v Value) IsArray() bool { return len(v) > 1 && v[0] == '[' }

// IsString reports whether v is a JSON string.
func (v Value) IsString() bool { return len(v) > 1 && v[0] == '"' }

// IsNumber reports whether v is a JSON number.
func (v Value) IsNumber() bool { return len(v) > 0 && (v[0] == '-' || v[0]-'0' < 10) }

// IsTrue reports whether v is true.
func (v Value) IsTrue() bool { return string(v) == "true" }

// IsSet reports whether v is neither absent nor null.
func (v Value) IsSet() bool { return len(v) > 0 && v[0] != 'n' }

// Int returns v as an integer, if it is one. 5.0 and 5e0 count.
func (v Value) Int() (int64, bool) {
	if !v.IsNumber() {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(string(v), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return 0, false
	}
	return int64(f), true
}

// Int encodes an integer.
func Int(n int64) Value { return strconv.AppendInt(nil, n, 10) }

// Members yields an object's members in order, and nothing for other values.
func (v Value) Members() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		if !v.IsObject() {
			return
		}
		for i := skipSpace(v, 1); i < len(v) && v[i] == '"'; {
			keyEnd := skipString(v, i)
			start := skipSpace(v, skipSpace(v, keyEnd)+1)
			if start >= len(v) {
				return
			}
			end := skipValue(v, start)
			if !yield(Member{v[i:keyEnd:keyEnd], v[start:end:end]}) {
				return
			}
			i = skipSpace(v, skipSpace(v, end)+1)
		}
	}
}

// Items returns an array's elements, and nil for other values.
func (v Value) Items() []Value {
	if !v.IsArray() {
		return nil
	}
	var items []Value
	for i := skipSpace(v, 1); i < len(v) && v[i] != ']'; {
		end := skipValue(v, i)
		items = append(items, v[i:end:end])
		i = skipSpace(v, skipSpace(v, end)+1)
	}
	return items
}

// Array encodes items as a JSON array.
func Array(items ...Value) Value { return enclose("[", items, "]") }

// ArrayUnder encodes an object whose one member is an array, copying the items only once.
func ArrayUnder(key string, items []Value) Value {
	return enclose("{"+string(String(key))+":[", items, "]}")
}

func enclose(opener string, items []Value, closer string) Value {
	size := len(opener) + len(closer)
	for _, item := range items {
		size += len(item) + 1
	}
	out := append(make([]byte, 0, size), opener...)
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, closer...)
}

// Get follows keys through nested objects and returns nil where one is
// missing. Of repeated keys the last counts, as in JavaScript, Python and Go.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		var found Value
		for member := range v.Members() {
			if member.Key.Is(key) {
				found = member.Value
			}
		}
		v = found
	}
	return v
}

// With returns the object v with key set to value, in its old place if it had
// one. A nil value removes the key. Anything but an object counts as empty.
func (v Value) With(key string, value Value) Value {
	return v.Object().Set(key, value).Encode()
}

// Extend returns the object v with the members of more after its own. Neither is read
// through, so both must have members, and no key in common.
func (v Value) Extend(more Value) Value {
	return bytes.Join([][]byte{v[:len(v)-1], more[1:]}, []byte{','})
}

// WithPath is With for a nested key. It makes the objects on the way, unless
// it is asked to remove something.
func (v Value) WithPath(path []string, value Value) Value {
	if len(path) == 0 {
		return value
	}
	if value == nil && v.Get(path...) == nil {
		return v
	}
	return v.With(path[0], v.Get(path[0]).WithPath(path[1:], value))
}

// Without returns v less the keys, and v itself if it has none of them.
func (v Value) Without(keys ...string) Value {
	object := v.Object()
	before := len(object)
	for _, key := range keys {
		object = object.Set(key, nil)
	}
	if len(object) == before {
		return v
	}
	return object.Encode()
}

// MapItems returns the array v with change applied to each element, and v
// itself if nothing changed. An element that becomes nil is removed.
func (v Value) MapItems(change func(Value) Value) Value {
	items, changed := v.Items(), false
	kept := items[:0]
	for _, item := range items {
		mapped := change(item)
		changed = changed || !bytes.Equal(mapped, item)
		if mapped != nil {
			kept = append(kept, mapped)
		}
	}
	if !changed {
		return v
	}
	return Array(kept...)
}

// MapMembers returns the object v with change applied to each member's value,
// and v itself if nothing changed. A member that becomes nil is removed.
func (v Value) MapMembers(change func(key string, value Value) Value) Value {
	kept, changed := make(Object, 0, 8), false // on the stack, so a small object that does not change costs no copy
	for member := range v.Members() {
		mapped := change(member.Key.Text(), member.Value)
		changed = changed || !bytes.Equal(mapped, member.Value)
		if mapped != nil {
			kept = append(kept, Member{member.Key, mapped})
		}
	}
	if !changed {
		return v
	}
	return kept.Encode()
}

// Update applies change to the value under key, if there is one, and returns
// v itself if nothing changed.
func (v Value) Update(key string, change func(Value) Value) Value {
	old := v.Get(key)
	if old == nil {
		return v
	}
	if changed := change(old); !bytes.Equal(changed, old) {
		return v.With(key, changed)
	}
	return v
}

// MergePatch applies a JSON merge patch (RFC 7396), keeping the order of keys.
func (v Value) MergePatch(patch Value) Value {
	if !patch.IsObject() {
		return patch
	}
	object := v.Object()
	for member := range patch.Members() {
		key := member.Key.Text()
		if member.Value.IsSet() {
			object = object.Set(key, object.Get(key).MergePatch(member.Value))
		} else {
			object = object.Set(key, nil)
		}
	}
	return object.Encode()
}

// Compact returns a copy of v without space between its tokens.
func (v Value) Compact() Value {
	if v == nil {
		return nil
	}
	out := make([]byte, 0, len(v))
	for i := skipSpace(v, 0); i < len(v); {
		end := i + 1
		if v[i] == '"' {
			end = skipString(v, i)
		}
		out = append(out, v[i:end]...)
		i = skipSpace(v, end)
	}
	return out
}

// MarshalJSON lets a Value stand in a struct that encoding/json writes.
func (v Value) MarshalJSON() ([]byte, error) {
	if v == nil {
		return Null, nil
	}
	return v, nil
}

// UnmarshalJSON keeps the value's own text.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value(data).Compact()
	return nil
}

// Strings encodes texts as a JSON array.
func Strings(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return Array(items...)
}

// Texts returns the Text of each of an array's elements, and nil for other values.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Bool encodes true or false.
func Bool(is bool) Value {
	if is {
		return True
	}
	return False
}
