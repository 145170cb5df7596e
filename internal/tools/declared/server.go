// Package declared serves the tools, prompts and resources that the config declares: each tool
// is a command or an HTTP request.
//
// It is an MCP server in this process, which package upstream reaches as it does any other,
// so curation, consent and the log happen elsewhere. This package prevents injection: a
// caller's value stays a plain value in a command, URL or header, or the call is refused.
package declared

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxCommands is how many commands run at once; more calls wait their turn.
const maxCommands = 64

// A Link is the connection to the declared tools. Requests run on their senders' goroutines.
type Link struct {
	server   *config.Server
	receiver transport.Receiver
	tools    []*tool
	widgets  []*filePage
	slots    chan struct{}
	client   func() *http.Client

	ctx     context.Context
	stop    context.CancelFunc
	running sync.RWMutex // read-held by each request, so that Close can wait for them
}

// Dial serves server.Declared, and hands the replies to receiver.
func Dial(server *config.Server, receiver transport.Receiver) *Link {
	l := &Link{
		server: server, receiver: receiver, widgets: widgetsOf(server.Declared),
		slots: make(chan struct{}, maxCommands), client: sync.OnceValue(transport.NewPlainClient),
	}
	l.ctx, l.stop = context.WithCancel(context.Background())
	for _, declared := range server.Declared.Tools {
		l.tools = append(l.tools, newTool(declared))
	}
	return l
}

// Send implements transport.Link. Ending ctx ends what the request started.
func (l *Link) Send(ctx context.Context, m *wire.Message, _ http.Header) error {
	if !m.IsRequest() {
		return nil
	}
	l.running.RLock()
	defer l.running.RUnlock()
	if l.ctx.Err() != nil {
		return &transport.NotSentError{Cause: errors.New("it was stopped")}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	if result, err := l.handle(ctx, m.Method, m.Params); err != nil {
		l.receiver.Receive(wire.Failure(m.ID, err), m.ID)
	} else {
		l.receiver.Receive(wire.Success(m.ID, result), m.ID)
	}
	return nil
}

// Close implements transport.Link.
func (l *Link) Close() {
	l.stop()
	l.running.Lock()
	defer l.running.Unlock()
	l.client().CloseIdleConnections()
}

func (l *Link) handle(ctx context.Context, method string, params wire.Value) (wire.Value, error) {
	switch method {
	case wire.Initialize:
		return l.initializeResult(), nil
	case wire.Ping, wire.Subscribe, wire.Unsubscribe: // the config's watcher finds changes: see ChangedURIs
		return wire.EmptyObject, nil
	case wire.ToolsList:
		return list("tools", l.tools, l.define), nil
	case wire.ToolsCall:
		i := slices.IndexFunc(l.tools, func(t *tool) bool { return params.Get("name").Is(t.Key) })
		if i < 0 {
			return nil, wire.Errorf(wire.CodeInvalidParams, "unknown tool %q", params.Get("name").Text())
		}
		return l.call(ctx, l.tools[i], params.Get("arguments")), nil
	case wire.PromptsList:
		return list("prompts", l.server.Declared.Prompts, definePrompt), nil
	case wire.PromptsGet:
		return l.getPrompt(params)
	case wire.Complete:
		return l.complete(params), nil
	case wire.ResourcesList:
		return l.listResources(), nil
	case wire.TemplatesList:
		return wire.EmptyObject.With("resourceTemplates", wire.EmptyArray), nil
	case wire.ResourcesRead:
		return l.read(params.Get("uri").Text())
	}
	return nil, wire.Errorf(wire.CodeMethodNotFound, "unknown method %q", method)
}

func (l *Link) initializeResult() wire.Value {
	return wire.Object{}.Set("protocolVersion", wire.String(string(wire.LatestLegacy))).
		Set("capabilities", wire.Value(`{"tools":{},"prompts":{},"completions":{},"resources":{"subscribe":true}}`)).
		Set("serverInfo", wire.Value(`{"name":"maitre","version":"1","description":"The user's own commands and requests."}`)).Encode()
}

func list[T any](field string, items []T, define func(T) wire.Value) wire.Value {
	entries := make([]wire.Value, len(items))
	for i, item := range items {
		entries[i] = define(item)
	}
	return wire.EmptyObject.With(field, wire.Array(entries...))
}
