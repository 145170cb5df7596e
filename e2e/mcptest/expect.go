package mcptest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// Check stops the test at an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference, and lets the test go on.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.1500v\nwant %.1500v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// MustHold expects the text to have all the parts.
func MustHold(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// Succeeds returns the result of a reply that is no kind of error.
func Succeeds(t *testing.T, reply rpc.Message) rpc.JSON {
	t.Helper()
	if !Succeeded(reply) {
		t.Fatalf("want success, got %s", reply)
	}
	return reply.Result
}

// Succeeded reports whether a reply is no kind of error.
func Succeeded(reply rpc.Message) bool {
	return reply.Result != "" && reply.Result.Get("isError") != "true"
}

// ToolError expects a tool result with isError whose text has all the words.
func ToolError(t *testing.T, reply rpc.Message, words ...string) {
	t.Helper()
	if reply.Result.Get("isError") != "true" {
		t.Fatalf("want a result with isError, got %s", reply)
	}
	for _, word := range words {
		if !strings.Contains(reply.Text(), word) {
			t.Errorf("the error does not mention %q: %s", word, reply)
		}
	}
}

// FailsWith expects a JSON-RPC error with that code.
func FailsWith(t *testing.T, reply rpc.Message, code int) {
	t.Helper()
	if reply.Code() != code {
		t.Errorf("want error %d, got %s", code, reply)
	}
}

// Fails expects an error from maitre, of the protocol's kind or a tool's.
func Fails(t *testing.T, reply rpc.Message) {
	t.Helper()
	if reply.Code() == 0 && reply.Result.Get("isError") != "true" {
		t.Errorf("want an error, got %s", reply)
	}
}

// Refused expects a fixture.Asks tool to have gone without its answer.
func Refused(t *testing.T, reply rpc.Message) {
	t.Helper()
	if !strings.HasPrefix(reply.Text(), "refused: ") {
		Fails(t, reply)
	}
}

// Eventually polls until holds reports true, less often the longer it takes.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	const shortest, longest = 2 * time.Millisecond, 200 * time.Millisecond
	for start := time.Now(); !holds(); time.Sleep(min(shortest+time.Since(start)/4, longest)) {
		if time.Since(start) > rawclient.Patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// AwaitMessage returns the first message with a method.
func AwaitMessage(t *testing.T, transcript *rpc.Transcript, method string) rpc.Entry {
	t.Helper()
	Eventually(t, method+" arrives", func() bool { return len(transcript.Received(method)) > 0 })
	return transcript.Received(method)[0]
}

// AwaitRow waits for a row of the call log that has all the texts, and returns the whole log and that row.
func AwaitRow(t *testing.T, texts []string, read func() []rpc.JSON) (log string, row rpc.JSON) {
	t.Helper()
	Eventually(t, "the log has "+strings.Join(texts, " "), func() bool {
		log = ""
		for _, each := range read() {
			log += string(each) + "\n"
			if row == "" && !slices.ContainsFunc(texts, func(text string) bool { return !each.Contains(text) }) {
				row = each
			}
		}
		return row != ""
	})
	return log, row
}
