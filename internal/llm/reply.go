package llm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var errStreamDone = errors.New("the stream is done")

// A replyBuilder accumulates a Reply while its response is being read.
type replyBuilder struct {
	onText func(string)
	text   strings.Builder
	blocks []*block
	newest map[int]*block // by index
	size   int            // of all that it holds
	stop   string         // empty until the API says that the reply is whole
	model  string
	usage  Usage
}

// A block is a tool call or a thought, which a stream gives in pieces.
type block struct {
	id, name  string
	arguments []byte
	extra     wire.Value
	thought   wire.Value        // set if it is no call
	added     map[string][]byte // to the members of thought, by their keys
}

func (d *replyBuilder) addText(text string) {
	d.size += len(text)
	d.text.WriteString(text)
	if d.onText != nil && text != "" {
		d.onText(text)
	}
}

func (d *replyBuilder) addBlock(index int) *block {
	if d.newest == nil {
		d.newest = map[int]*block{}
	}
	b := &block{added: map[string][]byte{}}
	d.blocks, d.newest[index] = append(d.blocks, b), b
	return b
}

// grow appends to a part of a block, and counts that toward the reply's size.
func (d *replyBuilder) grow(part []byte, more string) []byte {
	d.size += len(more)
	return append(part, more...)
}

func (d *replyBuilder) checkSize() error {
	switch {
	case d.size > maxContent:
		return tooLong(maxContent>>20, "MiB of text")
	case len(d.blocks) > maxBlocks:
		return tooLong(maxBlocks, "calls and thoughts")
	}
	return nil
}

// read fills the builder from a response, which may be a stream whether or not one was asked for.
func (d *replyBuilder) read(dialect api, response *http.Response) error {
	err := readPieces(response, func(data []byte, isEvent bool) error {
		if isEvent && string(bytes.TrimSpace(data)) == "[DONE]" {
			d.stop = cmp.Or(d.stop, StopEnd)
			return errStreamDone
		}
		value, err := replyJSON(data)
		if err != nil {
			return err
		}
		if !isEvent {
			return cmp.Or(dialect.decodeReply(d, value), d.checkSize())
		}
		dialect.decodeEvent(d, value)
		return d.checkSize()
	})
	if errors.Is(err, errStreamDone) {
		return nil
	}
	if err == nil && d.stop == "" {
		err = errors.New("the reply broke off before its end")
	}
	if err != nil && d.onText != nil && d.text.Len() > 0 {
		return permanentError{err} // another try would show its text twice
	}
	return err
}

// replyJSON checks a piece of a reply, which can hold an error whatever the status was.
func replyJSON(data []byte) (wire.Value, error) {
	value, err := wire.Validate(data)
	if err != nil {
		return nil, permanentError{fmt.Errorf("the reply is not JSON (%w); see that url is the base of the API", err)}
	}
	if value.Get("error").IsSet() {
		return nil, errors.New(reasonIn(data))
	}
	return value, nil
}

func (d *replyBuilder) finish(model string) *Reply {
	reply := &Reply{Message: Say(Assistant, d.text.String()), Stop: d.stop, Model: cmp.Or(d.model, model), Usage: d.usage}
	for _, b := range d.blocks {
		if b.thought != nil {
			for _, key := range slices.Sorted(maps.Keys(b.added)) {
				b.thought = b.thought.With(key, wire.String(b.thought.Get(key).Text()+string(b.added[key])))
			}
			reply.Thinking = append(reply.Thinking, b.thought)
			continue
		}
		call := NewCall(b.id, b.name, b.arguments)
		call.Extra = b.extra
		reply.Calls = append(reply.Calls, call)
	}
	return reply
}
