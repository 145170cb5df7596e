// Package tokens says what a text costs a model, in OpenAI's o200k encoding.
//
// Other vendors' encodings differ, and each wraps a tool in its own way, so the
// counts are for comparing, not for billing. The vocabulary is loaded on first
// use. Every function may be called from any goroutine.
package tokens

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var o200k = sync.OnceValue(codec.NewO200kBase)

// Count returns the number of tokens in text.
func Count(text string) int {
	if text == "" {
		return 0
	}
	// Count fails only in strict mode or under a match timeout; neither is set.
	count, _ := o200k().Count(text)
	return count
}

// Tool returns the cost of what a model reads of a tool's definition: its
// name, description and input schema. How the server spaced or escaped its
// JSON makes no difference.
func Tool(definition wire.Value) int {
	return Count(definition.Get("name").Text()) +
		Count(definition.Get("description").Text()) +
		Count(string(plain(definition.Get("inputSchema"))))
}

// plain writes v again as a client would before it hands v to a model: with
// no space, and no escape that JSON does not need.
func plain(v wire.Value) wire.Value {
	switch {
	case v.IsString():
		return wire.String(v.Text())
	case v.IsArray():
		items := v.Items()
		for i, item := range items {
			items[i] = plain(item)
		}
		return wire.Array(items...)
	case v.IsObject():
		var object wire.Object
		for member := range v.Members() {
			object = append(object, wire.Member{Key: plain(member.Key), Value: plain(member.Value)})
		}
		return object.Encode()
	}
	return v
}
