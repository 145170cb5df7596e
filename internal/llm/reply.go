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
	text   thinkingFilter
	tokens []byte
	blocks []*block
	newest map[int]*block // by index
	size   int            // of all that it holds
	stop   string         // empty until the API says that the reply is whole
	model  string
	usage  Usage

	quirks  quirks
	refused bool
	failure error // that the API reported in the middle of the reply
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
	d.text.write(text)
}

func (d *replyBuilder) addRefusal(text string) {
	d.addText(text)
	d.refused = d.refused || text != ""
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
	case max(d.size, len(d.tokens)) > maxContent:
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
			return cmp.Or(dialect.decodeReply(d, value), d.failure, d.checkSize())
		}
		dialect.decodeEvent(d, value)
		return cmp.Or(d.failure, d.checkSize())
	})
	if errors.Is(err, errStreamDone) {
		return nil
	}
	if err == nil && d.stop == "" {
		err = errors.New("the reply broke off before its end")
	}
	if err != nil && d.text.shown > 0 {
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

// finish makes the reply. It applies the stop sequences itself, since not every model takes them.
func (d *replyBuilder) finish(model string, stops []string) *Reply {
	text, unfinished := d.text.close(d.stop == StopLength)
	if unfinished || d.text.thought {
		d.quirks |= thinks
	}
	if d.text.untagged {
		d.quirks |= startsInThinking
	}
	reply := &Reply{Stop: d.stop, Model: cmp.Or(d.model, model), Usage: d.usage,
		Thought: d.quirks&thinks != 0, quirks: d.quirks, size: d.size, tokens: string(d.tokens)}
	for _, stop := range stops {
		if before, _, found := strings.Cut(text, stop); found && stop != "" && !d.text.off { // an opened call may be repeated
			text, reply.Stop = before, StopSequence
		}
	}
	if reply.Thought && strings.TrimSpace(text) == "" {
		text = ""
	}
	reply.Message = Say(Assistant, text)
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
	switch {
	case d.refused || d.stop == StopRefusal:
		reply.Calls, reply.Stop = nil, StopRefusal
	case unfinished: // a server may have parsed a call that was only being considered
		reply.Calls, reply.Stop = nil, StopLength
	}
	return reply
}
