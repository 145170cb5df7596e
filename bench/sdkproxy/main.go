// Command sdkproxy is the gateway that the official Go SDK gives with no
// tuning: it lists its servers' tools once, and passes each call through the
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
	url := flag.String("url", "", "front the Streamable HTTP server at this `URL` instead of a command")
	servers := flag.Int("servers", 1, "how many copies of the command to front")
	flag.Parse()
	if err := run(context.Background(), *address, *url, *servers, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "sdkproxy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, address, url string, servers int, command []string) error {
	if (url == "") == (len(command) == 0) {
		return errors.New("usage: sdkproxy [-http ADDR] (-url URL | [-servers N] -- COMMAND [ARG])")
	}
	self := &mcp.Implementation{Name: "sdkproxy", Version: "1"}
	server := mcp.NewServer(self, nil)
	stateless := false
	for i := range servers {
		transport, err := newTransport(ctx, url, command)
		if err != nil {
			return err
		}
		upstream, err := mcp.NewClient(self, nil).Connect(ctx, transport, nil)
		if err != nil {
			return err
		}
		defer upstream.Close()
		prefix := ""
		if servers > 1 {
			prefix = fmt.Sprintf("s%d_", i+1)
		}
		if err := addTools(ctx, server, upstream, prefix); err != nil {
			return err
		}
		// The SDK serves the stateless revision only without sessions, so the proxy follows its server.
		stateless = upstream.InitializeResult().ProtocolVersion >= "2026-07-28"
	}
	if address == "" {
		return server.Run(ctx, &mcp.StdioTransport{})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: stateless, JSONResponse: true})
	return (&http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}

func newTransport(ctx context.Context, url string, command []string) (mcp.Transport, error) {
	if url != "" {
		// net/http keeps two idle connections by default, so most concurrent calls would dial.
		return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}}, nil
	}
	// mcp.CommandTransport has no way to raise its limit of 16 MiB, which the large results pass.
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &mcp.IOTransport{Reader: stdout, Writer: stdin, MaxLineLength: 64 << 20}, cmd.Start()
}

func addTools(ctx context.Context, server *mcp.Server, upstream *mcp.ClientSession, prefix string) error {
	for tool, err := range upstream.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		offered := *tool
		offered.Name = prefix + tool.Name
		server.AddTool(&offered, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return upstream.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: call.Params.Arguments})
		})
	}
	return nil
}
