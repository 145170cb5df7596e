package wire

// A Member is one key of an object, still quoted, with its value.
type Member struct {
	Key, Value Value
}

// An Object is a JSON object taken apart for several edits. As with append,
// use the Object that an edit returns and forget the old one.
type Object []Member

// Object takes v apart. Anything but an object gives an empty one.
func (v Value) Object() Object { return v.AppendMembers(make(Object, 0, 4)) }

// AppendMembers is Object for a caller that has room for the members.
func (v Value) AppendMembers(object Object) Object {
	for member := range v.Members() {
		object = append(object, member)
	}
	return object
}

// Get returns the last value under key, or nil.
func (o Object) Get(key string) Value {
	for i := len(o) - 1; i >= 0; i-- {
		if o[i].Key.Is(key) {
			return o[i].Value
		}
	}
	return nil
}

// Set leaves key once in o, in its first place or else at the end. A nil value removes it.
func (o Object) Set(key string, value Value) Object {
	kept := o[:0]
	for _, member := range o {
		if !member.Key.Is(key) {
			kept = append(kept, member)
		} else if value != nil {
			kept, value = append(kept, Member{member.Key, value}), nil
		}
	}
	if value != nil {
		kept = append(kept, Member{String(key), value})
	}
	return kept
}

// Ambiguous returns the first of keys, all in ASCII, that o repeats or spells in another
// letter case, so that two readers could find different values under it.
func (o Object) Ambiguous(keys ...string) (string, bool) {
	for _, key := range keys {
		seen := false
		for _, member := range o {
			// Another case or spelling of an ASCII key is never shorter.
			if len(member.Key) < len(key)+2 || !member.Key.IsFold(key) {
				continue
			}
			if seen || !member.Key.Is(key) {
				return key, true
			}
			seen = true
		}
	}
	return "", false
}

// Encode puts the object together again.
func (o Object) Encode() Value {
	size := 2
	for _, member := range o {
		size += len(member.Key) + len(member.Value) + 2
	}
	out := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = member.appendTo(out)
	}
	return append(out, '}')
}

func (m Member) appendTo(out []byte) []byte {
	return append(append(append(out, m.Key...), ':'), m.Value...)
}
