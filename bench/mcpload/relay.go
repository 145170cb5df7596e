package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
)

func relayCommand(args []string) error {
	flags := flag.NewFlagSet("relay", flag.ExitOnError)
	address := flags.String("http", "", "serve Streamable HTTP on this loopback `address` instead of stdio")
	url := flags.String("url", "", "with -http, front the server at this loopback `URL` instead of CMD")
	_ = flags.Parse(args) // exits on an error

	if *url != "" {
		return relayToURL(*address, *url)
	}

	server, err := startChild(flags.Args())
	if err != nil {
		return err
	}
	defer server.stop()
	if *address != "" {
		return relayHTTP(*address, server)
	}
	go func() {
		_ = copyThroughMemory(server.stdin, os.Stdin) // either way, the input has ended
		server.stdin.Close()
	}()
	return copyThroughMemory(os.Stdout, server.stdout)
}

// copyThroughMemory hides the files from io.Copy so that it cannot hand the
// work to the kernel: a gateway has to read the bytes it forwards.
func copyThroughMemory(to io.Writer, from io.Reader) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, pipeBufferSize))
	return err
}

// relayHTTP lets any number of HTTP clients share one stdio server. It gives
// each request an id of its own and puts the client's id back in the reply.
func relayHTTP(address string, server *child) error {
	pipe := newPipeTransport(server.stdout, server.stdin)
	var lastID atomic.Uint64
	return serveLoopback(address, func(message []byte) ([]byte, error) {
		line := append(bytes.ReplaceAll(message, []byte("\n"), nil), '\n')
		request := peek(line)
		if !request.id.present() || !request.hasMethod {
			return nil, pipe.send(context.Background(), line)
		}
		id := lastID.Add(1)
		reply, err := pipe.roundTrip(context.Background(), id, request.id.replace(line, strconv.AppendUint(nil, id, 10)))
		if err != nil {
			return nil, err
		}
		return peek(reply).id.replace(reply, request.id.of(line)), nil
	})
}

// relayToURL posts each message to an HTTP server over connections that it keeps open, and
// returns the reply. Each reply comes in its own request's response, so ids need no change.
func relayToURL(address, url string) error {
	if address == "" {
		return errors.New("-url needs -http")
	}
	const idleConnections = 1024 // more than any load has in flight
	server, err := newHTTPTransport(url, idleConnections)
	if err != nil {
		return err
	}
	return serveLoopback(address, func(message []byte) ([]byte, error) {
		response, err := server.do(context.Background(), http.MethodPost, request{line: message})
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusAccepted {
			return nil, nil
		}
		return io.ReadAll(response.Body)
	})
}
