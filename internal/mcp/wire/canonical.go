package wire

import (
	"bytes"
	"slices"
	"strings"
)

// Canonical returns a copy of v with sorted keys, no white space and the fewest escapes, so that
// values which differ only in those ways are equal as bytes. Unlike in RFC 8785, numbers stay as
// written, and a repeated key keeps its values in their order, since readers differ on which counts.
//
// Stored digests depend on these bytes: a change here unpins every tool.
func (v Value) Canonical() Value { return v.appendMinimal(slices.Grow([]byte(nil), len(v)), true) }

// Minimal is Canonical with the keys in their order, as a client writes a value again before a model reads it.
func (v Value) Minimal() Value { return v.appendMinimal(nil, false) }

func (v Value) appendMinimal(out []byte, sorted bool) []byte {
	switch {
	case v.IsString():
		return AppendString(out, v.Text())
	case v.IsArray():
		out = append(out, '[')
		for _, item := range v.Items() {
			out = append(item.appendMinimal(out, sorted), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), ']')
	case v.IsObject():
		type field struct {
			key   string
			value Value
		}
		var fields []field
		for member := range v.Members() {
			fields = append(fields, field{member.Key.Text(), member.Value})
		}
		if sorted {
			slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
		}
		out = append(out, '{')
		for _, f := range fields {
			out = append(AppendString(out, f.key), ':')
			out = append(f.value.appendMinimal(out, sorted), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), '}')
	}
	return append(out, v...)
}
