package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	newestProtocol    = "2025-11-25"
	olderProtocol     = "2025-06-18"
	statelessProtocol = "2026-07-28"
	pipeBufferSize    = 64 << 10
)

func upstreamCommand(args []string) error {
	flags := flag.NewFlagSet("upstream", flag.ExitOnError)
	address := flags.String("http", "", "serve Streamable HTTP on this loopback `address` instead of stdio")
	samples := flags.Int("tools", 0, "number of sample tools to list beside the built-in ones")
	faults := flags.Bool("faults", false, "also offer the tools noise and mirror")
	delay := flags.Duration("start-delay", 0, "answer nothing for this long after starting")
	banner := flags.String("banner", "", "print this line on stdout before serving")
	linger := flags.Duration("linger", 0, "stay alive this long after stdin closes")
	stateless := flags.Bool("stateless", false, "speak revision "+statelessProtocol+" too")
	_ = flags.Parse(args) // exits on an error

	if *banner != "" {
		fmt.Println(*banner)
	}
	time.Sleep(*delay)
	server := &upstream{toolList: toolList(*samples, *faults), faults: *faults, stateless: *stateless}
	if *address != "" {
		return serveLoopback(*address, func(message []byte) ([]byte, error) {
			reply, wait := server.answer(message)
			time.Sleep(wait)
			return reply, nil
		})
	}
	if *linger > 0 {
		signal.Ignore(syscall.SIGPIPE)
	}
	err := server.serveLines(os.Stdin, os.Stdout)
	time.Sleep(*linger)
	return err
}

// upstream is an MCP server that does as little work as it can.
type upstream struct {
	toolList  []byte // the result of tools/list, encoded once
	faults    bool
	stateless bool
}

// serveLines answers newline-delimited messages until in ends. A delayed reply
// does not hold up the ones behind it.
func (u *upstream) serveLines(in io.Reader, out io.Writer) error {
	var writing sync.Mutex
	write := func(reply []byte) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = out.Write(reply) // if the reader has gone, in ends next
	}
	lines := bufio.NewReaderSize(in, pipeBufferSize)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if reply, wait := u.answer(line); wait > 0 {
			time.AfterFunc(wait, func() { write(reply) })
		} else if reply != nil {
			write(reply)
		}
	}
}

// answer returns the reply to a message (nil if it needs none) and how long to
// hold that reply back.
func (u *upstream) answer(message []byte) (reply []byte, wait time.Duration) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			ProtocolVersion string
			Name            string
			Arguments       json.RawMessage
			Meta            struct {
				Revision string `json:"io.modelcontextprotocol/protocolVersion"`
			} `json:"_meta"`
		}
	}
	if err := json.Unmarshal(message, &request); err != nil {
		return errorLine([]byte("null"), codeParseError, "cannot parse the message"), 0
	}
	if request.ID == nil || request.Method == "" {
		return nil, 0
	}
	stateless := u.stateless && request.Params.Meta.Revision == statelessProtocol
	switch request.Method {
	case "server/discover":
		if stateless {
			return completeLine(request.ID, cacheHints, []byte(discoverResult)), 0
		}
	case "initialize":
		return resultLine(request.ID, initializeResult(request.Params.ProtocolVersion)), 0
	case "ping":
		return resultLine(request.ID, []byte("{}")), 0
	case "tools/list":
		if stateless {
			return completeLine(request.ID, cacheHints, u.toolList), 0
		}
		return resultLine(request.ID, u.toolList), 0
	case "tools/call":
		result, wait, err := u.callTool(request.Params.Name, request.Params.Arguments)
		if err != nil {
			return errorLine(request.ID, codeInvalidParams, err.Error()), 0
		}
		if stateless {
			return completeLine(request.ID, "", result), wait
		}
		return resultLine(request.ID, result), wait
	}
	return errorLine(request.ID, codeMethodNotFound, "method not found"), 0
}

const (
	cacheHints     = `"ttlMs":3600000,"cacheScope":"public",`
	discoverResult = `{"supportedVersions":["` + statelessProtocol + `"],"capabilities":{"tools":{}},` +
		`"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"mcpload","version":"1"}}}`
)

// completeLine is resultLine for the stateless revision, which puts more members in a result.
func completeLine(id []byte, members string, result []byte) []byte {
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id,
		[]byte(`,"result":{"resultType":"complete",`+members), result[1:], []byte("}\n"))
}

func initializeResult(requested string) []byte {
	version := newestProtocol
	if requested == olderProtocol {
		version = olderProtocol
	}
	return fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{"tools":{}},`+
		`"serverInfo":{"name":"mcpload","version":"1"}}`, version)
}
