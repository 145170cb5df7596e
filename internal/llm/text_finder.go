package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A callFinder splits a reply into its text and its calls, however a stream has cut it up.
type callFinder struct {
	markers
	onText func(string)
	text   strings.Builder
	calls  []Call

	pending  []byte // a call so far, or else what may be the start of a marker
	inCall   bool
	scanned  int  // how much of a pending call is known to hold no end marker
	inString bool // at that place
	over     bool // the model has begun to make up a result, so the rest is ignored
}

func (f *callFinder) write(chunk string) {
	f.pending = append(f.pending, chunk...)
	for !f.over && (f.inCall && f.endCall() || !f.inCall && f.beginCall()) {
	}
}

// beginCall passes text on, and reports whether it stopped at a call.
func (f *callFinder) beginCall() bool {
	text, after, found := bytes.Cut(f.pending, []byte(f.ToolStart))
	before := string(text)
	if real, _, invented := strings.Cut(before, f.ResultStart); invented {
		f.addText(real)
		f.over = true
		return false
	}
	if !found {
		safe := len(before) - max(overlap(before, f.ToolStart), overlap(before, f.ResultStart))
		before, after = before[:safe], text[safe:]
	}
	f.addText(before)
	f.pending, f.inCall = after, found
	return found
}

// overlap is the length of the longest end of text that marker starts with.
func overlap(text, marker string) int {
	n := min(len(text), len(marker)-1)
	for n > 0 && !strings.HasSuffix(text, marker[:n]) {
		n--
	}
	return n
}

// endCall takes the call up to an end marker that is in no JSON string, if there is one.
func (f *callFinder) endCall() bool {
	for ; f.scanned+len(f.ToolEnd) <= len(f.pending); f.scanned++ {
		switch rest := f.pending[f.scanned:]; {
		case !f.inString && bytes.HasPrefix(rest, []byte(f.ToolEnd)):
			f.calls = append(f.calls, readCall(string(f.pending[:f.scanned])))
			f.pending, f.inCall, f.scanned = rest[len(f.ToolEnd):], false, 0
			return true
		case rest[0] == '"':
			f.inString = !f.inString
		case rest[0] == '\\' && f.inString:
			f.scanned++
		}
	}
	return false
}

// close takes what is left. Models often end their turn in place of the last marker.
func (f *callFinder) close() {
	switch {
	case f.over:
	case f.inCall:
		body, _, _ := strings.Cut(string(f.pending), f.ToolEnd)
		f.calls = append(f.calls, readCall(body))
	default:
		f.addText(string(f.pending))
	}
}

func (f *callFinder) addText(text string) {
	f.text.WriteString(text)
	if f.onText != nil && text != "" {
		f.onText(text)
	}
}

func readCall(body string) Call {
	body = strings.TrimPrefix(strings.Trim(body, "` \t\r\n"), "json")
	var value wire.Value
	if err := json.NewDecoder(strings.NewReader(body)).Decode(&value); err != nil {
		return Call{Name: nameIn(body), Arguments: wire.EmptyObject, Problem: "it is not valid JSON: " + err.Error()}
	}
	call := NewCall("", cmp.Or(value.Get("tool").Text(), value.Get("name").Text()), argumentsIn(value))
	if call.Name == "" {
		call.Problem = `it does not name a tool under "tool"`
	}
	return call
}

// argumentsIn knows Llama's word for them too.
func argumentsIn(call wire.Value) wire.Value {
	if arguments := call.Get("arguments"); arguments != nil {
		return arguments
	}
	return call.Get("parameters")
}

// nameIn finds which tool a broken call meant, as a native call with broken arguments still tells.
func nameIn(body string) string {
	_, rest, found := strings.Cut(body, `"tool"`)
	if !found {
		_, rest, _ = strings.Cut(body, `"name"`)
	}
	var name string
	_ = json.NewDecoder(strings.NewReader(strings.TrimLeft(rest, ": \t\r\n"))).Decode(&name) // none is an answer too
	return name
}
