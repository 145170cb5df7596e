package llm

import (
	"strconv"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// object makes a JSON object of keys and values in turn. A value is a string
// or a wire.Value, and a nil one is left out.
func object(pairs ...any) wire.Value {
	var members wire.Object
	for i := 0; i < len(pairs); i += 2 {
		value, _ := pairs[i+1].(wire.Value)
		if text, ok := pairs[i+1].(string); ok {
			value = wire.String(text)
		}
		members = members.Set(pairs[i].(string), value)
	}
	return members.Encode()
}

func count(v wire.Value) int {
	n, _ := v.Int()
	return int(n)
}

// stringsOf gives nil for no texts, as listOf does.
func stringsOf(texts []string) wire.Value {
	if len(texts) == 0 {
		return nil
	}
	return wire.Strings(texts)
}

// listOf gives nil for no items, since the APIs refuse empty lists.
func listOf(items []wire.Value) wire.Value {
	if len(items) == 0 {
		return nil
	}
	return wire.Array(items...)
}

// withCommonFields adds the members that all APIs' requests share, of which only the limit's name differs.
func withCommonFields(body wire.Value, model string, request Request, limitName string) wire.Value {
	body = body.With("model", wire.String(model))
	if request.MaxTokens > 0 {
		body = body.With(limitName, wire.Int(int64(request.MaxTokens)))
	}
	if request.Temperature != nil {
		body = body.With("temperature", strconv.AppendFloat(nil, *request.Temperature, 'f', -1, 64))
	}
	return body
}
