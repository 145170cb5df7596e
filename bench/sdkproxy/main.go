// Command sdkproxy is the gateway that the official Go SDK gives with no
// tuning: it lists one server's tools once, and passes each call through the
// SDK's types. It is here to be measured beside maitre.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	address := flag.String("http", "", "serve Streamable HTTP on this `address` instead of stdio")
	flag.Parse()
	if err := run(context.Background(), *address, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "sdkproxy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, address string, command []string) error {
	if len(command) == 0 {
		return errors.New("usage: sdkproxy [-http ADDR] -- COMMAND [ARG]")
	}
	self := &mcp.Implementation{Name: "sdkproxy", Version: "1"}
	upstream, err := mcp.NewClient(self, nil).Connect(ctx, &mcp.CommandTransport{Command: exec.Command(command[0], command[1:]...)}, nil)
	if err != nil {
		return err
	}
	defer upstream.Close()
	server := mcp.NewServer(self, nil)
	for tool, err := range upstream.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		server.AddTool(tool, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return upstream.CallTool(ctx, &mcp.CallToolParams{Name: call.Params.Name, Arguments: call.Params.Arguments})
		})
	}
	if address == "" {
		return server.Run(ctx, &mcp.StdioTransport{})
	}
	// The SDK serves the stateless revision only without sessions, so the proxy follows its server.
	stateless := upstream.InitializeResult().ProtocolVersion >= "2026-07-28"
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: stateless, JSONResponse: true})
	return (&http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}
