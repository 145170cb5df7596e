package transport

import (
	"io"
	"slices"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// Batch packs the replies to a batch into one item for an Outbox that writes with WriteBatches.
func Batch(replies []*wire.Message) *wire.Message {
	parts := make([]wire.Value, len(replies))
	for i, reply := range replies {
		parts[i] = reply.AppendTo(nil)
	}
	return &wire.Message{Result: wire.Array(parts...)} // no real message has a result and no id
}

func isBatch(m *wire.Message) bool { return m.ID == nil && m.Result != nil }

// WriteBatches is WriteLines for a queue that may also hold what Batch made.
func WriteBatches(w io.Writer) func([]*wire.Message) error {
	writeLines := WriteLines(w)
	return func(queue []*wire.Message) error {
		for {
			i := slices.IndexFunc(queue, isBatch)
			if i < 0 {
				return writeLines(queue)
			}
			if err := writeLines(queue[:i]); err != nil {
				return err
			}
			if _, err := w.Write(append(queue[i].Result, '\n')); err != nil {
				return err
			}
			queue = queue[i+1:]
		}
	}
}
