package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A modern HTTP request repeats parts of its body in headers. A balancer may
// act on those, so whoever reads the body must refuse a difference (2026-07-28, Transports).

func checkMirrored(header http.Header, name, want string) error {
	values := header[name]
	if len(values) != 1 {
		return wire.Errorf(wire.CodeHeaderMismatch, "the request needs one %s header", name)
	}
	got, err := values[0], error(nil)
	if name == wire.HeaderName {
		got, err = wire.DecodeHeader(got)
	}
	if err != nil || got != want {
		return wire.Errorf(wire.CodeHeaderMismatch, "the %s header differs from the body", name)
	}
	return nil
}

func checkHeaders(r *request) error {
	if err := checkMirrored(r.header, wire.HeaderMethod, r.message.Method); err != nil {
		return err
	}
	if name := r.params.Get(bridge.NameKey(r.message.Method)); name.IsString() {
		return checkMirrored(r.header, wire.HeaderName, name.Text())
	}
	return nil
}

// checkParamHeaders holds the headers to the schema that the client was shown.
func checkParamHeaders(c *Call) error {
	r := c.request
	if r.session.kind != stateless {
		return nil
	}
	for _, mark := range c.Tool.Marks {
		if err := mark.Check(c.Arguments, r.header[mark.Header]); err != nil {
			return wire.Errorf(wire.CodeHeaderMismatch, "%v", err)
		}
	}
	return nil
}

// unknownParamHeaders are those that an intermediary must pass on. The ones
// that the server's schema names are made afresh, so none can set a hidden parameter.
func unknownParamHeaders(header http.Header, tool *menu.Tool) http.Header {
	var unknown http.Header
	var known []wire.HeaderMark
	for name, values := range header {
		if !strings.HasPrefix(name, wire.HeaderParamPrefix) {
			continue
		}
		if unknown == nil {
			unknown = http.Header{}
			known, _ = wire.HeaderMarks(tool.Source.Get("inputSchema")) // invalid marks name nothing
		}
		if !slices.ContainsFunc(known, func(mark wire.HeaderMark) bool { return mark.Header == name }) {
			unknown[name] = values
		}
	}
	return unknown
}
