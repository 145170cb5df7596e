package upstream

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// withoutCredentials takes the server's own credentials out of a message that it sent, so that
// they reach no client or model by any door. For a reply, request is what it answers.
func (c *conn) withoutCredentials(m *wire.Message, request *Request) *wire.Message {
	if sent := c.tokens.latest.Load(); sent != nil {
		redactMessage(sent.redactor, m)
	}
	result := m.Result
	redactMessage(c.in.server().Live(), m)
	if len(result) > 0 && &result[0] != &m.Result[0] && request != nil && c.in.hasWidgets() {
		m.Result = withWidgetsPart(m.Result, result, request)
	}
	return m
}

func redactMessage(r redact.Redactor, m *wire.Message) {
	m.Params, m.Result, m.Error = r.JSON(m.Params), r.JSON(m.Result), r.JSON(m.Error)
	for i := range m.Extra {
		m.Extra[i].Value = r.JSON(m.Extra[i].Value)
	}
}

// withWidgetsPart puts back what only a widget reads, which may need its server's key, as a map does.
func withWidgetsPart(clean, sent wire.Value, request *Request) wire.Value {
	switch meta := sent.Get("_meta"); {
	case request.Method == wire.ResourcesRead && strings.HasPrefix(request.Params.Get("uri").Text(), "ui://"):
		return sent
	case meta != nil && (request.Method == wire.ToolsCall || request.Method == wire.TasksResult):
		return clean.With("_meta", meta)
	}
	return clean
}

func (in *Instance) hasWidgets() bool {
	catalog := in.Catalog()
	return catalog != nil && slices.ContainsFunc(catalog.Entries[wire.Tools], func(tool wire.Value) bool {
		return bytes.Contains(tool.Get("_meta"), []byte(`"ui:`))
	})
}

// sentTokens notes the access tokens that a connection sends, since the server may quote them.
type sentTokens struct {
	transport.Credentials
	latest atomic.Pointer[tokenList]
}

type tokenList struct {
	tokens   []string
	redactor redact.Redactor
}

// keptTokens leaves room for calls that began before a token was renewed.
const keptTokens = 3

// Token implements transport.Credentials.
func (s *sentTokens) Token(ctx context.Context) (string, error) {
	token, err := s.Credentials.Token(ctx)
	for {
		var tokens []string
		old := s.latest.Load()
		if old != nil {
			tokens = old.tokens
		}
		if slices.Contains(tokens, token) || !redact.IsCredential("access_token", token) {
			return token, err
		}
		tokens = append([]string{token}, tokens[:min(len(tokens), keptTokens-1)]...)
		if s.latest.CompareAndSwap(old, &tokenList{tokens, redact.Live(tokens...)}) {
			return token, err
		}
	}
}
