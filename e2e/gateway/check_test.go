package gateway_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// schemas is empty where the reference data is absent; TestMatrix then says so.
var schemas = sync.OnceValue(func() map[string]*rpc.Schema {
	loaded := map[string]*rpc.Schema{}
	for _, revision := range rpc.Revisions {
		path := filepath.Join(testenv.Root(), "..", "shared", "data", "mcp-schema", revision+".json")
		if schema, err := rpc.LoadSchema(revision, path); err == nil {
			loaded[revision] = schema
		}
	}
	return loaded
})

// unchecked marks a message that a test has made invalid on purpose, to see it relayed.
const unchecked = "x-unchecked"

// audit validates, when the test ends, all that maitre wrote to a peer.
func (r *rig) audit(who, revision string, transcript *rpc.Transcript) {
	r.t.Cleanup(func() {
		for _, e := range transcript.Entries() {
			schema := schemas()[spokenIn(e, revision)]
			if e.Sent || schema == nil || e.Raw.Contains(unchecked) {
				continue
			}
			if err := schema.Check(e); err != nil {
				r.t.Errorf("%s got an invalid message: %s\n%.600v", who, e, err)
			}
		}
		if r.t.Failed() {
			r.t.Logf("%s:\n%s", who, transcript)
		}
	})
}

// spokenIn allows for the two openings, which come before a server's revision is known.
func spokenIn(e rpc.Entry, revision string) string {
	switch e.Method {
	case "server/discover":
		return modern
	case "initialize":
		return e.Params.Get("protocolVersion").Text()
	}
	return revision
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.1500v\nwant %.1500v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// succeeds returns the result of a reply that is no kind of error.
func succeeds(t *testing.T, reply rpc.Message) rpc.JSON {
	t.Helper()
	if !succeeded(reply) {
		t.Fatalf("want success, got %s", reply)
	}
	return reply.Result
}

func succeeded(reply rpc.Message) bool {
	return reply.Result != "" && reply.Result.Get("isError") != "true"
}

// toolError expects a tool result with isError whose text has all the words.
func toolError(t *testing.T, reply rpc.Message, words ...string) {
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

func failsWith(t *testing.T, reply rpc.Message, code int) {
	t.Helper()
	if reply.Code() != code {
		t.Errorf("want error %d, got %s", code, reply)
	}
}

// fails expects an error from maitre, of the protocol's kind or a tool's.
func fails(t *testing.T, reply rpc.Message) {
	t.Helper()
	if reply.Code() == 0 && reply.Result.Get("isError") != "true" {
		t.Errorf("want an error, got %s", reply)
	}
}

// refused expects a fixture.Asks tool to have gone without its answer.
func refused(t *testing.T, reply rpc.Message) {
	t.Helper()
	if !strings.HasPrefix(reply.Text(), "refused: ") {
		fails(t, reply)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(rawclient.Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// awaitMessage returns the first message with a method.
func awaitMessage(t *testing.T, transcript *rpc.Transcript, method string) rpc.Entry {
	t.Helper()
	eventually(t, method+" arrives", func() bool { return len(transcript.Received(method)) > 0 })
	return transcript.Received(method)[0]
}

func lastCall(t *testing.T, s *fixture.Server) rpc.Entry {
	t.Helper()
	calls := s.Received("tools/call")
	if len(calls) == 0 {
		t.Fatal("the server got no call")
	}
	return calls[len(calls)-1]
}

// field gives one text member of each entry.
func field(entries rpc.JSON, key string) (texts []string) {
	for _, entry := range entries.Items() {
		texts = append(texts, entry.Get(key).Text())
	}
	return texts
}

func listTools(t *testing.T, c *rawclient.Client) rpc.JSON {
	t.Helper()
	return succeeds(t, c.Request("tools/list", "")).Get("tools")
}

func toolNames(t *testing.T, c *rawclient.Client) string {
	t.Helper()
	return strings.Join(field(listTools(t, c), "name"), " ")
}

func findTool(t *testing.T, c *rawclient.Client, name string) rpc.JSON {
	t.Helper()
	tools := listTools(t, c)
	at := slices.Index(field(tools, "name"), name)
	if at < 0 {
		t.Fatalf("no tool %s among %v", name, field(tools, "name"))
	}
	return tools.Items()[at]
}

func echoes(t *testing.T, c *rawclient.Client, tool string) {
	t.Helper()
	if reply := c.CallTool(tool, `{"n":1}`); reply.Text() != `{"n":1}` {
		t.Errorf("%s gave %s", tool, reply)
	}
}

func startCall(c *rawclient.Client, tool string) *rawclient.Call {
	return c.Start("tools/call", rawclient.ToolParams(tool, "{}"))
}

// A gate holds each call to a tool until the test deals with it.
type gate chan *fixture.Request

func addGate(s *fixture.Server, tool string) gate {
	g := make(gate, 64)
	s.Tool(tool, func(r *fixture.Request) {
		g <- r
		<-r.Done()
	})
	return g
}

func (g gate) next(t *testing.T) *fixture.Request {
	t.Helper()
	select {
	case r := <-g:
		return r
	case <-time.After(rawclient.Patience):
		t.Fatal("the call did not reach the server")
		return nil
	}
}

func cancelled(r *fixture.Request) bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

func pipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return reader, writer
}

// plainHTTP keeps no connection open, so that it leaves maitre's descriptors as they were.
var plainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: rawclient.Patience}

// fetch sends one HTTP request. A Host among the headers replaces the URL's.
func fetch(t *testing.T, method, url string, header http.Header, body rpc.JSON) (status int, text rpc.JSON) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(string(body)))
	check(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	maps.Copy(request.Header, header)
	request.Host = header.Get("Host")
	response, err := plainHTTP.Do(request)
	check(t, err)
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		rpc.ReadEvents(response.Body, func(_, data string) { text = rpc.JSON(data) })
		return response.StatusCode, text
	}
	content, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, rpc.JSON(strings.TrimSpace(string(content)))
}
