package real

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// goClient returns a client on the official Go SDK that asks for the revision.
func goClient(revision string) func(*testing.T, job) transcript {
	return func(t *testing.T, j job) transcript {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: j.URL}
		if j.URL == "" {
			cmd := exec.Command(j.Command[0], j.Command[1:]...)
			prepare(t, cmd, j)
			transport = &mcp.CommandTransport{Command: cmd}
		}
		progress := make(chan float64, 100)
		session, err := newGoClient(j, progress).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		if err != nil {
			t.Fatalf("connect: %v", err)
		}
		defer session.Close()
		opening := session.InitializeResult()
		got := transcript{Revision: opening.ProtocolVersion, Instructions: opening.Instructions}
		for _, s := range j.Steps {
			got.Replies = append(got.Replies, runStep(ctx, session, s, progress))
		}
		return got
	}
}

//nolint:staticcheck // The SDK marks sampling and roots as deprecated, but servers use them.
func newGoClient(j job, progress chan<- float64) *mcp.Client {
	options := &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.ProgressToken == "step" {
				progress <- r.Params.Progress
			}
		},
	}
	if j.Answers {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{ListChanged: true}
		options.CreateMessageHandler = func(_ context.Context, r *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			said := r.Params.Messages[0].Content.(*mcp.TextContent).Text
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test-model", Content: &mcp.TextContent{Text: "You said: " + said}}, nil
		}
		options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: object{"name": "Ada"}}, nil
		}
	}
	c := mcp.NewClient(&mcp.Implementation{Name: "go-test-client", Version: "1.0.0"}, options)
	if j.Answers {
		c.AddRoots(&mcp.Root{URI: j.Root, Name: "work"})
	}
	return c
}

func runStep(ctx context.Context, session *mcp.ClientSession, s step, progress <-chan float64) reply {
	result, err := send(ctx, session, s)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return reply{Error: fmt.Sprintf("%d: %s", refusal.Code, refusal.Message)}
	} else if err != nil {
		return reply{Error: err.Error()}
	}
	got := reply{Result: convert[object](result)}
	// The SDK hands notifications over on a goroutine of their own, so they may trail the result.
	for range s.Progress {
		select {
		case value := <-progress:
			got.Progress = append(got.Progress, value)
		case <-time.After(5 * time.Second):
			return got
		}
	}
	return got
}

func send(ctx context.Context, session *mcp.ClientSession, s step) (any, error) {
	switch s.Method {
	case "tools/list":
		return session.ListTools(ctx, nil)
	case "prompts/list":
		return session.ListPrompts(ctx, nil)
	case "resources/list":
		return session.ListResources(ctx, nil)
	case "resources/templates/list":
		return session.ListResourceTemplates(ctx, nil)
	case "tools/call":
		params := convert[*mcp.CallToolParams](s.Params)
		if s.Progress > 0 {
			params.Meta = mcp.Meta{"progressToken": "step"}
		}
		return session.CallTool(ctx, params)
	case "prompts/get":
		return session.GetPrompt(ctx, convert[*mcp.GetPromptParams](s.Params))
	case "resources/read":
		return session.ReadResource(ctx, convert[*mcp.ReadResourceParams](s.Params))
	case "completion/complete":
		return session.Complete(ctx, convert[*mcp.CompleteParams](s.Params))
	}
	panic("no such step: " + s.Method)
}
