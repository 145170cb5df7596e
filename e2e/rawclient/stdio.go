package rawclient

import (
	"io"
	"sync"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

// Stdio returns a client on a process's pipes.
func Stdio(stdin io.WriteCloser, stdout io.Reader, options Options) *Client {
	c := newClient(options)
	c.link = &stdioLink{stdin: stdin}
	go func() {
		rpc.ReadLines(stdout, func(line string) { c.receive(rpc.JSON(line), nil) })
		c.disconnected()
	}()
	return c
}

type stdioLink struct {
	mu    sync.Mutex // keeps lines whole
	stdin io.WriteCloser
}

func (l *stdioLink) send(text rpc.JSON, call *Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := io.WriteString(l.stdin, string(text)+"\n"); err != nil && call != nil {
		call.fail(err.Error())
	}
}

func (l *stdioLink) opened() {}

func (l *stdioLink) close() { _ = l.stdin.Close() }
