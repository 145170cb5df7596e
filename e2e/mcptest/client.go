package mcptest

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// Whole requests, for tests that write their own HTTP.
const (
	Ping       rpc.JSON = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	Initialize rpc.JSON = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
)

// ToolsChanged is the notification of a change in the list of tools.
const ToolsChanged = "notifications/tools/list_changed"

// ResourceUpdated is the notification that a subscriber gets.
const ResourceUpdated = "notifications/resources/updated"

// Field gives one text member of each entry.
func Field(entries rpc.JSON, key string) (texts []string) {
	for _, entry := range entries.Items() {
		texts = append(texts, entry.Get(key).Text())
	}
	return texts
}

// ListTools returns the array that tools/list gives.
func ListTools(t *testing.T, c *rawclient.Client) rpc.JSON {
	t.Helper()
	return Succeeds(t, c.Request("tools/list", "")).Get("tools")
}

// ToolNames returns the listed names, with spaces between.
func ToolNames(t *testing.T, c *rawclient.Client) string {
	t.Helper()
	return strings.Join(Field(ListTools(t, c), "name"), " ")
}

// FindTool returns a listed tool, and stops the test if there is none.
func FindTool(t *testing.T, c *rawclient.Client, name string) rpc.JSON {
	t.Helper()
	tools := ListTools(t, c)
	at := slices.Index(Field(tools, "name"), name)
	if at < 0 {
		t.Fatalf("no tool %s among %v", name, Field(tools, "name"))
	}
	return tools.Items()[at]
}

// Echoes expects a tool to answer as fixture.Echo does.
func Echoes(t *testing.T, c *rawclient.Client, tool string) {
	t.Helper()
	if reply := c.CallTool(tool, `{"n":1}`); reply.Text() != `{"n":1}` {
		t.Errorf("%s gave %s", tool, reply)
	}
}

// StartCall calls a tool with no arguments, without waiting.
func StartCall(c *rawclient.Client, tool string) *rawclient.Call {
	return c.Start("tools/call", rawclient.ToolParams(tool, "{}"))
}

// Listen opens a modern client's stream and waits for its acknowledgement.
func Listen(t *testing.T, c *rawclient.Client, filter rpc.JSON) *rawclient.Call {
	t.Helper()
	call := c.Start("subscriptions/listen", rpc.F(`{"notifications":%s}`, filter))
	Eventually(t, "the subscription is acknowledged", func() bool {
		return slices.ContainsFunc(c.Received("notifications/subscriptions/acknowledged"), func(e rpc.Entry) bool {
			return e.Params.Get("_meta", rpc.MetaSubscription) == call.Request.ID
		})
	})
	return call
}

// URIParams are the params of a request about one resource.
func URIParams(uri string) rpc.JSON { return rpc.F(`{"uri":%q}`, uri) }

// Reads expects a resource to have that text, under the URI that was asked for.
func Reads(t *testing.T, c *rawclient.Client, uri, want string) {
	t.Helper()
	content := Succeeds(t, c.Request("resources/read", URIParams(uri))).Get("contents", "0")
	Equal(t, "text of "+uri, content.Get("text").Text(), want)
	Equal(t, "URI in the result", content.Get("uri").Text(), uri)
}

// Subscribe follows a URI in the way of the client's era.
func Subscribe(t *testing.T, c *rawclient.Client, uri string) (unsubscribe func()) {
	t.Helper()
	if c.Revision == Modern {
		return Listen(t, c, rpc.F(`{"resourceSubscriptions":[%q]}`, uri)).Cancel
	}
	Succeeds(t, c.Request("resources/subscribe", URIParams(uri)))
	return func() { Succeeds(t, c.Request("resources/unsubscribe", URIParams(uri))) }
}

// Fetch sends one HTTP request. A Host among the headers replaces the URL's.
func Fetch(t *testing.T, client *http.Client, method, url string, header http.Header, body rpc.JSON) (status int, text rpc.JSON) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(string(body)))
	Check(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	maps.Copy(request.Header, header)
	request.Host = header.Get("Host")
	response, err := client.Do(request)
	Check(t, err)
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		rpc.ReadEvents(response.Body, func(_, data string) { text = rpc.JSON(data) })
		return response.StatusCode, text
	}
	content, err := io.ReadAll(response.Body)
	Check(t, err)
	return response.StatusCode, rpc.JSON(strings.TrimSpace(string(content)))
}

// Knock opens a session, and returns the status and the challenge.
func Knock(t *testing.T, client *http.Client, url string, header http.Header) (status int, challenge string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(string(Initialize)))
	Check(t, err)
	if header != nil {
		request.Header, request.Host = header.Clone(), header.Get("Host")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	Check(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	Check(t, err)
	return response.StatusCode, response.Header.Get("WWW-Authenticate")
}
