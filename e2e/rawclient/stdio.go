package rawclient

import (
	"io"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

// Stdio returns a client on a process's pipes.
func Stdio(stdin io.WriteCloser, stdout io.Reader, options Options) *Client {
	c := newClient(options)
	c.link = &stdioLink{stdin: stdin, writing: make(chan struct{}, 1)}
	go func() {
		rpc.ReadLines(stdout, func(line string) { c.receive(rpc.JSON(line), nil) })
		c.disconnected()
	}()
	return c
}

type stdioLink struct {
	writing chan struct{} // keeps lines whole; a wait for a mutex would stop a synctest bubble's clock
	stdin   io.WriteCloser
}

func (l *stdioLink) send(text rpc.JSON, call *Call) {
	l.writing <- struct{}{}
	defer func() { <-l.writing }()
	if _, err := io.WriteString(l.stdin, string(text)+"\n"); err != nil && call != nil {
		call.fail(err.Error())
	}
}

func (l *stdioLink) opened() {}

func (l *stdioLink) close() { _ = l.stdin.Close() }
