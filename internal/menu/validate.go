package menu

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// validate checks the entries of a catalog. Strict clients refuse a whole list over one bad
// entry, so each is repaired where that loses nothing, and withheld otherwise.
func (b *builder) validate(s *section) {
	before := len(b.menu.Withheld)
	for i, about := range wire.Lists {
		list := wire.List(i)
		for _, source := range s.catalog.Entries[list] {
			e := &entry{source: source, definition: source.Object()}
			e.original = e.definition.Get(about.Identity).Text()
			s.entries[list] = append(s.entries[list], e)
		}
		check, seen := entryCheck(list, s.catalog), make(map[string]bool, len(s.entries[list]))
		b.withholdIf(s, list, func(e *entry) (err error) {
			if e.original == "" {
				return fmt.Errorf("the server lists an entry with no %q", about.Identity)
			}
			if seen[e.original] {
				return errors.New("the server lists it twice; the first is used")
			}
			if list >= wire.Resources && !e.source.Get("name").IsSet() {
				e.definition = e.definition.Set("name", wire.String(e.original))
			}
			if e.definition, err = check(e.definition); err != nil {
				return fmt.Errorf("the server's definition is invalid: %w", err)
			}
			seen[e.original] = true
			return nil
		})
	}
	if invalid := b.menu.Withheld[before:]; len(invalid) > 0 {
		more := ""
		if len(invalid) > 1 {
			more = fmt.Sprintf(`; "maitre tools --all" shows %d more`, len(invalid)-1)
		}
		b.warn(s.server, s.server.At, ": %q is not offered: %s%s", invalid[0].Original, invalid[0].Reason, more)
	}
}

// A check returns a value as clients can take it, or says what is wrong with it.
type check func(wire.Value) (wire.Value, error)

// A memberCheck is a check of an object that is taken apart, which it may edit in place.
type memberCheck func(wire.Object) (wire.Object, error)

// fields are the checks of an object's known members.
type fields map[string]check

func entryCheck(list wire.List, catalog *Catalog) memberCheck {
	text, flag := must("a string", wire.Value.IsString), must("true or false", isBoolean)
	icon := fields{"src": text, "mimeType": text, "sizes": listOf(text), "theme": oneOf("light", "dark")}
	known := fields{
		"name": text, "title": text, "description": text,
		"icons": listOf(objectOf(icon, "src")), "_meta": objectOf(nil),
	}
	switch list {
	case wire.Tools:
		known["annotations"] = annotationsCheck()
		known["execution"] = objectOf(fields{"taskSupport": oneOf("required", "optional", "forbidden")})
		return toolCheck(known.check, catalog)
	case wire.Prompts:
		argument := fields{"name": text, "title": text, "description": text, "required": flag}
		known["arguments"] = listOf(objectOf(argument, "name"))
	case wire.Resources, wire.Templates:
		known["mimeType"], known["size"] = text, must("a number", wire.Value.IsNumber)
		known["annotations"] = objectOf(fields{
			"audience":     listOf(oneOf("user", "assistant")),
			"priority":     must("a number from 0 to 1", isFraction),
			"lastModified": must("a time such as 2025-01-12T15:00:58Z", isTime),
		})
	}
	return known.check
}

func annotationsCheck() check {
	flag := must("true or false", isBoolean)
	return objectOf(fields{
		"title":        must("a string", wire.Value.IsString),
		"readOnlyHint": flag, "destructiveHint": flag, "idempotentHint": flag, "openWorldHint": flag,
	})
}

func must(what string, holds func(wire.Value) bool) check {
	return func(v wire.Value) (wire.Value, error) {
		if !holds(v) {
			return nil, errors.New("must be " + what)
		}
		return v, nil
	}
}

func oneOf(words ...string) check {
	return must(fmt.Sprintf("one of %q", words), func(v wire.Value) bool { return slices.ContainsFunc(words, v.Is) })
}

func listOf(item check) check {
	return func(v wire.Value) (wire.Value, error) {
		if !v.IsArray() {
			return nil, errors.New("must be an array")
		}
		var fault error
		repaired := v.MapItems(func(old wire.Value) wire.Value {
			value, err := item(old)
			if err != nil {
				fault = fmt.Errorf("has an item that %w", err)
			}
			return value
		})
		return repaired, fault
	}
}

func objectOf(known fields, required ...string) check {
	return func(v wire.Value) (wire.Value, error) {
		v = asObject(v)
		if !v.IsObject() {
			return nil, errors.New("must be an object")
		}
		for _, key := range required {
			if !v.Get(key).IsSet() {
				return nil, fmt.Errorf("has no %q", key)
			}
		}
		var fault error
		repaired := v.MapMembers(func(key string, old wire.Value) wire.Value { return known.repair(key, old, &fault) })
		return repaired, fault
	}
}

func (known fields) check(object wire.Object) (wire.Object, error) {
	var fault error
	for i, member := range object {
		object[i].Value = known.repair(member.Key.Text(), member.Value, &fault)
	}
	return slices.DeleteFunc(object, func(member wire.Member) bool { return member.Value == nil }), fault
}

// repair drops a known member that is null, as some libraries write absent ones.
func (known fields) repair(key string, old wire.Value, fault *error) wire.Value {
	check := known[key]
	if check == nil {
		return old
	}
	if !old.IsSet() {
		return nil
	}
	value, err := check(old)
	if err != nil {
		*fault = fmt.Errorf("%q %w", key, err)
	}
	return value
}

// asObject repairs the [] that PHP and Lua write for an empty object.
func asObject(v wire.Value) wire.Value {
	if v.IsArray() && v.Items() == nil {
		return wire.EmptyObject
	}
	return v
}

func isBoolean(v wire.Value) bool { return v.IsTrue() || string(v) == "false" }

func isFraction(v wire.Value) bool {
	n, err := strconv.ParseFloat(string(v), 64)
	return err == nil && n >= 0 && n <= 1
}

func isTime(v wire.Value) bool {
	_, err := time.Parse(time.RFC3339, v.Text())
	return err == nil
}
