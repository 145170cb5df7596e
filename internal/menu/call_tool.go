package menu

import (
	"errors"
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// InnerCall reads the arguments of call_tool or call_read_tool. The inner
// arguments are an object, or nil if there are none. Nothing that a model wrote
// is dropped in silence: that would run the tool with no arguments. Beside an
// error, which is for the model, it still returns the name if there is one.
func InnerCall(arguments wire.Value) (name string, inner wire.Value, err error) {
	outer := arguments.Object()
	if key, ambiguous := outer.Ambiguous("name", "arguments"); ambiguous {
		return "", nil, fmt.Errorf("give %q once, in that letter case", key)
	}
	name = outer.Get("name").Text()
	if name == "" {
		return "", nil, errors.New(`"name" must be the name of a tool; search_tools finds one`)
	}
	if inner, err = ObjectOf(outer.Get("arguments")); err != nil {
		return name, nil, err
	}
	for _, member := range outer {
		if !member.Key.Is("name") && !member.Key.Is("arguments") && len(inner.Object()) == 0 {
			return name, nil, fmt.Errorf(`%s is out of place: the tool's arguments go inside "arguments"`, shorten(string(member.Key), longestTypo))
		}
	}
	return name, inner, nil
}

// ObjectOf takes arguments as an object or as JSON text that holds one. None, null and blank text give nil.
func ObjectOf(arguments wire.Value) (wire.Value, error) {
	text := strings.TrimSpace(arguments.Text())
	if text != "" {
		parsed, err := wire.Validate([]byte(text))
		if err != nil {
			return nil, fmt.Errorf(`"arguments" is text that is not JSON (%w); send an object`, err)
		}
		arguments = parsed.Compact() // a message is one line
	} else if arguments.IsString() {
		return nil, nil
	}
	switch {
	case !arguments.IsSet():
		return nil, nil
	case !arguments.IsObject():
		return nil, errors.New(`"arguments" must be an object`)
	}
	return arguments, nil
}
