package transport

import "github.com/maitre-mcp/maitre/internal/mcp/wire"

// Batch packs the replies to a batch into one item for an Outbox or a Response.
func Batch(replies []*wire.Message) *wire.Message {
	parts := make([]wire.Value, len(replies))
	for i, reply := range replies {
		parts[i] = reply.AppendTo(nil)
	}
	return &wire.Message{Result: wire.Array(parts...)} // no real message has a result and no id
}

func isBatch(m *wire.Message) bool { return m.ID == nil && m.Result != nil }
