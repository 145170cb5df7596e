package model

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/maitre-mcp/maitre/internal/transport"
	"github.com/maitre-mcp/maitre/internal/wire"
)

const maxReply = 64 << 20

var errStreamDone = errors.New("the stream is done")

// A draft is a reply while it is being read.
type draft struct {
	onText func(string)
	text   strings.Builder
	blocks []*block
	stop   string // empty until the API says that the reply is whole
	model  string
	usage  Usage
}

// A block is a tool call or a thought, which a stream gives in pieces.
type block struct {
	index     int
	id, name  string
	arguments []byte
	extra     wire.Value
	thought   wire.Value // set if it is no call
}

func (d *draft) say(text string) {
	d.text.WriteString(text)
	if d.onText != nil && text != "" {
		d.onText(text)
	}
}

func (d *draft) addBlock(index int) *block {
	b := &block{index: index}
	d.blocks = append(d.blocks, b)
	return b
}

// blockAt returns the newest block with that index, or nil.
func (d *draft) blockAt(index int) *block {
	for i := len(d.blocks) - 1; i >= 0; i-- {
		if d.blocks[i].index == index {
			return d.blocks[i]
		}
	}
	return nil
}

// read fills the draft from a response, which may be a stream whether or not one was asked for.
func (d *draft) read(dialect api, response *http.Response) error {
	err := transport.ReadPieces(response, maxReply, func(data []byte, isEvent bool) error {
		if isEvent && string(bytes.TrimSpace(data)) == "[DONE]" {
			d.stop = cmp.Or(d.stop, StopEnd)
			return errStreamDone
		}
		value, err := replyJSON(data)
		if err != nil {
			return err
		}
		if !isEvent {
			return dialect.whole(d, value)
		}
		dialect.event(d, value)
		return nil
	})
	if errors.Is(err, errStreamDone) {
		return nil
	}
	if err == nil && d.stop == "" {
		err = errors.New("the reply broke off before its end")
	}
	if err != nil && d.onText != nil && d.text.Len() > 0 {
		return final{err} // another try would show its text twice
	}
	return err
}

// replyJSON checks a piece of a reply, which can hold an error whatever the status was.
func replyJSON(data []byte) (wire.Value, error) {
	value, err := wire.Validate(data)
	if err != nil {
		return nil, final{fmt.Errorf("the reply is not JSON (%w); see that url is the base of the API", err)}
	}
	if value.Get("error").IsSet() {
		return nil, errors.New(reasonIn(data))
	}
	return value, nil
}

func (d *draft) finish(model string) *Reply {
	reply := &Reply{Message: Say(Assistant, d.text.String()), Stop: d.stop, Model: cmp.Or(d.model, model), Usage: d.usage}
	for _, b := range d.blocks {
		if b.thought != nil {
			reply.Thinking = append(reply.Thinking, b.thought)
			continue
		}
		call := NewCall(b.id, b.name, b.arguments)
		call.Extra = b.extra
		reply.Calls = append(reply.Calls, call)
	}
	return reply
}
