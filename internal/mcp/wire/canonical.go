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
func (v Value) Canonical() Value {
	if v == nil {
		return nil
	}
	return v.appendCanonical(make([]byte, 0, len(v)))
}

func (v Value) appendCanonical(out []byte) []byte {
	switch {
	case v.IsString():
		return AppendString(out, v.Text())
	case v.IsArray():
		out = append(out, '[')
		for _, item := range v.Items() {
			out = append(item.appendCanonical(out), ',')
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
		slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
		out = append(out, '{')
		for _, f := range fields {
			out = append(AppendString(out, f.key), ':')
			out = append(f.value.appendCanonical(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), '}')
	}
	return append(out, v...)
}
