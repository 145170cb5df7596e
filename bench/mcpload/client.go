package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// statelessMeta is what each request of the stateless revision carries in place of a handshake.
const statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + statelessProtocol + `",` +
	`"io.modelcontextprotocol/clientCapabilities":{},` +
	`"io.modelcontextprotocol/clientInfo":{"name":"mcpload","version":"1"}}`

var errNotStateless = errors.New("it does not speak revision " + statelessProtocol)

// request is an encoded request, with the parts that a transport needs.
type request struct {
	id           uint64
	method, tool string
	line         []byte
}

// transport carries encoded messages to a server.
type transport interface {
	// send delivers a message that needs no reply.
	send(ctx context.Context, line []byte) error
	// exchange delivers a request and returns its reply.
	exchange(ctx context.Context, r request) ([]byte, error)
}

// rpcError is a JSON-RPC error in a reply.
type rpcError struct{ Message string }

func (e *rpcError) Error() string { return fmt.Sprintf("%.200s", e.Message) }

// client is an MCP client with one session. Its methods return how long they
// waited for the server, which leaves out the time the client spends decoding.
type client struct {
	transport
	stateless bool
	lastID    atomic.Uint64
}

// request sends params, which are an object's members without its braces.
func (c *client) request(ctx context.Context, method, tool, params string, result any) (time.Duration, error) {
	if c.stateless {
		params = strings.TrimPrefix(params+","+statelessMeta, ",")
	}
	id := c.lastID.Add(1)
	line := requestLine(id, method, "{"+params+"}")
	sent := time.Now()
	reply, err := c.exchange(ctx, request{id, method, tool, line})
	waited := time.Since(sent)
	if err != nil {
		return waited, err
	}
	response := struct {
		Result any
		Error  *rpcError
	}{Result: result}
	if err := json.Unmarshal(reply, &response); err != nil {
		return waited, fmt.Errorf("%s: %w", method, err)
	}
	if response.Error != nil {
		return waited, fmt.Errorf("%s: %w", method, response.Error)
	}
	return waited, nil
}

// open makes the first exchange of the client's revision.
func (c *client) open(ctx context.Context) error {
	if c.stateless {
		return c.discover(ctx)
	}
	params := fmt.Sprintf(`"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"mcpload","version":"1"}`,
		newestProtocol)
	var result struct{ ProtocolVersion string }
	if _, err := c.request(ctx, "initialize", "", params, &result); err != nil {
		return err
	}
	c.setRevision(result.ProtocolVersion)
	return c.send(ctx, notificationLine("notifications/initialized"))
}

func (c *client) discover(ctx context.Context) error {
	c.setRevision(statelessProtocol)
	var result struct{ SupportedVersions []string }
	_, err := c.request(ctx, "server/discover", "", "", &result)
	_, refused := errors.AsType[*rpcError](err)
	if reply, ok := errors.AsType[*statusError](err); ok {
		refused = reply.status == http.StatusBadRequest
	}
	switch {
	case refused:
		return fmt.Errorf("%w: %w", errNotStateless, err)
	case err == nil && !slices.Contains(result.SupportedVersions, statelessProtocol):
		return errNotStateless
	}
	return err
}

func (c *client) setRevision(revision string) {
	if overHTTP, ok := c.transport.(*httpTransport); ok {
		overHTTP.protocolVersion = revision
	}
}

// checkComplete refuses a result of the stateless revision that is not marked as final.
func (c *client) checkComplete(resultType string) error {
	if c.stateless && resultType != "complete" {
		return fmt.Errorf(`the resultType is %.50q, want "complete"`, resultType)
	}
	return nil
}

// listTools returns the names of all tools, from every page.
func (c *client) listTools(ctx context.Context) (names []string, waited time.Duration, err error) {
	for params := ""; ; {
		var page struct {
			Tools      []struct{ Name string }
			NextCursor string
			ResultType string
		}
		waitedForPage, err := c.request(ctx, "tools/list", "", params, &page)
		waited += waitedForPage
		if err == nil {
			err = c.checkComplete(page.ResultType)
		}
		if err != nil {
			return nil, waited, err
		}
		for _, tool := range page.Tools {
			names = append(names, tool.Name)
		}
		if page.NextCursor == "" {
			return names, waited, nil
		}
		params = fmt.Sprintf(`"cursor":%s`, quote(page.NextCursor))
	}
}

// callTool returns the text of a tool's result.
func (c *client) callTool(ctx context.Context, name, arguments string) (string, time.Duration, error) {
	var result struct {
		Content    []struct{ Text string }
		IsError    bool
		ResultType string
	}
	params := fmt.Sprintf(`"name":%s,"arguments":%s`, quote(name), arguments)
	waited, err := c.request(ctx, "tools/call", name, params, &result)
	switch {
	case err != nil:
		return "", waited, err
	case len(result.Content) != 1:
		return "", waited, fmt.Errorf("%s returned %d content items, want 1", name, len(result.Content))
	case result.IsError:
		return "", waited, fmt.Errorf("%s failed: %.200s", name, result.Content[0].Text)
	}
	return result.Content[0].Text, waited, c.checkComplete(result.ResultType)
}
