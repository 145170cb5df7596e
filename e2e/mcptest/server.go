package mcptest

import (
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// LastCall returns the last tools/call that a server got.
func LastCall(t *testing.T, s *fixture.Server) rpc.Entry {
	t.Helper()
	calls := s.Received("tools/call")
	if len(calls) == 0 {
		t.Fatal("the server got no call")
	}
	return calls[len(calls)-1]
}

// Sized answers with as many bytes of text as its argument size asks for.
func Sized(q *fixture.Request) {
	q.Reply(`{"content":[{"type":"text","text":"` + rpc.JSON(strings.Repeat("x", q.Arg("size").Int())) + `"}]}`)
}

// A Gate holds each call to a tool until the test deals with it.
type Gate chan *fixture.Request

// AddGate adds a tool whose calls wait at the gate.
func AddGate(s *fixture.Server, tool string) Gate {
	g := make(Gate, 64)
	s.Tool(tool, func(r *fixture.Request) {
		g <- r
		<-r.Done()
	})
	return g
}

// Next returns the next call to arrive.
func (g Gate) Next(t *testing.T) *fixture.Request {
	t.Helper()
	select {
	case r := <-g:
		return r
	case <-time.After(rawclient.Patience):
		t.Fatal("the call did not reach the server")
		return nil
	}
}

// Cancelled reports whether a request has been cancelled, or its session has ended.
func Cancelled(r *fixture.Request) bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

// Stall keeps a server from answering its opening until release is called.
func Stall(s *fixture.Server) (release func()) {
	released := make(chan struct{})
	wait := func(q *fixture.Request) {
		select {
		case <-released:
			q.Default()
		case <-q.Done():
		}
	}
	s.Handle("initialize", wait).Handle("server/discover", wait)
	return func() { close(released) }
}

// ReadAs answers a read with the server's name and the URI as it heard it.
func ReadAs(name string) fixture.Handler {
	return func(q *fixture.Request) {
		uri := q.Params.Get("uri").Text()
		q.Reply(rpc.F(`{"contents":[{"uri":%q,"text":%q}]}`, uri, name+" "+uri))
	}
}

// FromSub is the server's key that fills WhoTool's user with the caller's sub claim.
const FromSub = "params: {user: {from: claim.sub}}"

// WhoTool has a parameter for the caller's identity.
const WhoTool rpc.JSON = `{"name":"who","inputSchema":{"type":"object","properties":{"user":{"type":"string"},"n":{}}}}`

// ReadOnlyTool defines a tool with readOnlyHint, and with parameters for rules to hide.
func ReadOnlyTool(name, description string) rpc.JSON {
	return rpc.F(`{"name":%q,"description":%q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","additionalProperties":false,`+
		`"properties":{"query":{"type":"string"},"_user_id":{"type":"string"},"token":{"type":"string"}}}}`, name, description)
}

// CallsThenEchoes is a model that makes the calls, and then says what the last one gave.
func CallsThenEchoes(calls ...fakemodel.Call) func(fakemodel.Request) fakemodel.Answer {
	return func(request fakemodel.Request) fakemodel.Answer {
		if request.AfterCall() {
			return fakemodel.Answer{Text: request.Last("tool")}
		}
		return fakemodel.Answer{Calls: calls}
	}
}

// ToolCall is a scripted model's call.
func ToolCall(name, arguments string) fakemodel.Call {
	return fakemodel.Call{Name: name, Arguments: arguments}
}

// TasksExtension names the extension for tasks in the modern revision.
const TasksExtension = "io.modelcontextprotocol/tasks"

// Task describes the one task that a fixture has. The two designs differ in ttlKey.
func Task(status, ttlKey string) rpc.JSON {
	return rpc.F(`{"taskId":"t1","status":%q,"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z",%q:600000}`, status, ttlKey)
}

// ForTask answers a request about the one task that a fixture has.
func ForTask(result rpc.JSON) fixture.Handler {
	return func(q *fixture.Request) {
		if q.Params.Get("taskId") != `"t1"` {
			q.Fail(-32602, "no such task")
			return
		}
		q.Reply(result)
	}
}
