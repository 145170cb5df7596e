package rawclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

const sessionHeader = "Mcp-Session-Id"

// HTTP returns a Streamable HTTP client. A legacy one holds a GET stream once it is open.
func HTTP(url string, options Options) *Client {
	c := newClient(options)
	c.link = newHTTPLink(c, url)
	return c
}

// SSE returns a client of the old HTTP+SSE transport, connected to its stream.
func SSE(url string, options Options) (*Client, error) {
	c := newClient(options)
	l := newHTTPLink(c, url)
	c.link, l.old = l, true
	response, err := l.do(c.ctx, http.MethodGet, "", nil) //nolint:bodyclose // the reader below closes it
	if err != nil {
		return nil, err
	}
	endpoints := make(chan string, 1)
	go func() {
		defer c.disconnected()
		defer response.Body.Close()
		rpc.ReadEvents(response.Body, func(event, data string) {
			if event == "endpoint" {
				endpoints <- data
			} else {
				c.receive(rpc.JSON(data), nil)
			}
		})
	}()
	select {
	case endpoint := <-endpoints:
		target, err := response.Request.URL.Parse(endpoint)
		if err != nil || target.Host != response.Request.URL.Host {
			c.stop()
			return nil, fmt.Errorf("the endpoint %q is not on the same host", endpoint)
		}
		l.url = target.String()
		return c, nil
	case <-c.ctx.Done():
	case <-time.After(Patience):
		c.stop()
	}
	return nil, errors.New("no endpoint event; " + response.Status)
}

// SessionID returns the id of a Streamable HTTP session, or "".
func (c *Client) SessionID() (id string) {
	if l, ok := c.link.(*httpLink); ok {
		id, _ = l.session.Load().(string)
	}
	return id
}

type httpLink struct {
	client  *Client
	http    *http.Client
	url     string
	old     bool // HTTP+SSE
	session atomic.Value
}

func newHTTPLink(c *Client, url string) *httpLink {
	transport := cmp.Or(c.Transport, new(http.Transport)).Clone() // its connections end with this client
	transport.MaxIdleConnsPerHost = 16
	l := &httpLink{client: c, url: url, http: &http.Client{Transport: transport}}
	context.AfterFunc(c.ctx, l.http.CloseIdleConnections)
	return l
}

func (l *httpLink) do(ctx context.Context, method string, body rpc.JSON, call *Call) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, l.url, strings.NewReader(string(body)))
	if err != nil {
		return nil, err
	}
	header, revision := request.Header, l.client.Revision
	header.Set("Accept", "text/event-stream")
	if method == http.MethodPost {
		header.Set("Accept", "application/json, text/event-stream")
		header.Set("Content-Type", "application/json")
	}
	id := l.client.SessionID()
	if id != "" {
		header.Set(sessionHeader, id)
	}
	if revision == rpc.Modern || (id != "" && revision >= rpc.Jun2025) {
		header.Set("Mcp-Protocol-Version", revision)
	}
	if revision == rpc.Modern && call != nil {
		header.Set("Mcp-Method", call.Request.Method)
		if name := call.Request.NameHeader(); name != "" {
			header.Set("Mcp-Name", name)
		}
	}
	maps.Copy(header, l.client.Header)
	return l.http.Do(request)
}

func (l *httpLink) send(text rpc.JSON, call *Call) {
	if call == nil || l.old {
		l.post(l.client.ctx, text, call)
		return
	}
	ctx, hangUp := context.WithCancel(l.client.ctx)
	call.hangUp = hangUp
	go func() {
		defer hangUp()
		l.post(ctx, text, call)
	}()
}

func (l *httpLink) post(ctx context.Context, text rpc.JSON, call *Call) {
	response, err := l.do(ctx, http.MethodPost, text, call)
	if err != nil {
		if call != nil {
			call.fail(err.Error())
		}
		return
	}
	defer response.Body.Close()
	if id := response.Header.Get(sessionHeader); id != "" {
		l.session.Store(id)
	}
	if call != nil {
		call.status.Store(int64(response.StatusCode))
	}
	rest := l.read(response, call)
	if call != nil && (!l.old || response.StatusCode != http.StatusAccepted) {
		call.fail("no reply in the response: " + response.Status + " " + rest)
	}
}

// read hands on a response's messages, and returns a body that holds none.
func (l *httpLink) read(response *http.Response, call *Call) string {
	kind := response.Header.Get("Content-Type")
	if strings.HasPrefix(kind, "text/event-stream") {
		rpc.ReadEvents(response.Body, func(_, data string) { l.client.receive(rpc.JSON(data), call) })
		return ""
	}
	body, _ := io.ReadAll(response.Body)
	text := strings.TrimSpace(string(body))
	if !strings.HasPrefix(kind, "application/json") || text == "" {
		return text
	}
	l.client.receive(rpc.JSON(text), call)
	return ""
}

func (l *httpLink) opened() {
	if l.old {
		return
	}
	if response, err := l.do(l.client.ctx, http.MethodGet, "", nil); err == nil { //nolint:bodyclose // the reader below closes it
		go func() {
			defer response.Body.Close()
			l.read(response, nil)
		}()
	}
}

func (l *httpLink) close() {
	if l.client.SessionID() == "" {
		return
	}
	ctx, cancel := context.WithTimeout(l.client.ctx, Patience)
	defer cancel()
	if response, err := l.do(ctx, http.MethodDelete, "", nil); err == nil {
		_ = response.Body.Close()
	}
}
