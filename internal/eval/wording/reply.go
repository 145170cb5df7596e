package wording

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// FindJSON returns the first object or array in a model's reply, which may have prose or a fence around it.
func FindJSON(reply string) wire.Value {
	rest := []byte(withoutThinking(reply))
	for range 20 {
		start := bytes.IndexAny(rest, "{[")
		if start < 0 {
			break
		}
		var found wire.Value
		if json.NewDecoder(bytes.NewReader(rest[start:])).Decode(&found) == nil {
			return found
		}
		rest = rest[start+1:]
	}
	return nil
}

// FindText returns the description in a writer's reply, without what writers put around one.
func FindText(reply string) string {
	reply = strings.TrimSpace(withoutThinking(reply))
	if text := FindJSON(reply).Get("description").Text(); text != "" {
		reply = text
	}
	if head, rest, found := strings.Cut(reply, ":"); found && len(head) < 60 && strings.Contains(strings.ToLower(head), "description") {
		reply = rest
	}
	reply, _, _ = strings.Cut(strings.TrimSpace(reply), "\n\n")
	for _, mark := range []string{"```", "`", `"`} {
		if len(reply) > 2*len(mark) && strings.HasPrefix(reply, mark) && strings.HasSuffix(reply, mark) {
			reply = reply[len(mark) : len(reply)-len(mark)]
		}
	}
	return strings.Join(strings.Fields(reply), " ")
}

func withoutThinking(reply string) string {
	if _, answer, found := strings.Cut(reply, "</think>"); found {
		return answer
	}
	return reply
}
