package upstream

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// withRoots declares roots for a client that has none, where the config supplies them.
func (in *Instance) withRoots(capabilities wire.Value) wire.Value {
	if in.server().Roots == nil || capabilities.Get("roots").IsSet() {
		return capabilities
	}
	return capabilities.With("roots", wire.EmptyObject)
}

// vetAnswer holds a client's roots to those that the config allows, and
// answers from the config where no client can.
func (in *Instance) vetAnswer(method string, answer wire.Value, err error) (wire.Value, error) {
	allowed := in.server().Roots
	switch {
	case method != wire.RootsList:
	case err == nil && allowed != nil:
		return answer.With("roots", narrow(answer.Get("roots").Items(), allowed)), nil
	case errors.Is(err, errNobody), errors.Is(err, ErrNoChannel),
		allowed != nil && wire.CodeOf(err) == wire.CodeMissingCapability:
		roots := make([]wire.Value, len(allowed))
		for i, uri := range allowed {
			roots[i] = rootAt(uri)
		}
		return wire.EmptyObject.With("roots", wire.Array(roots...)), nil
	}
	return answer, err
}

func rootAt(uri string) wire.Value { return wire.EmptyObject.With("uri", wire.String(uri)) }

// narrow returns the places that lie both in a client's root and in an allowed one.
func narrow(roots []wire.Value, allowed []string) wire.Value {
	var kept []wire.Value
	var added []string
	for _, root := range roots {
		uri := root.Get("uri").Text()
		if slices.ContainsFunc(allowed, func(limit string) bool { return within(uri, limit) }) {
			kept = append(kept, root)
			continue
		}
		for _, limit := range allowed {
			if within(limit, uri) && !slices.Contains(added, limit) {
				kept, added = append(kept, rootAt(limit)), append(added, limit)
			}
		}
	}
	return wire.Array(kept...)
}

// within compares decoded, cleaned paths, so that neither ".." nor an escape leaves outer.
func within(inner, outer string) bool {
	a, errA := url.Parse(inner)
	b, errB := url.Parse(outer)
	if errA != nil || errB != nil || a.Scheme != b.Scheme || !strings.EqualFold(a.Host, b.Host) || a.Opaque != b.Opaque {
		return false
	}
	return strings.HasPrefix(folder(a.Path), folder(b.Path))
}

func folder(p string) string {
	p = path.Clean("/" + strings.ReplaceAll(p, `\`, "/"))
	if len(p) >= 3 && p[2] == ':' {
		p = strings.ToLower(p[:2]) + p[2:] // clients differ in the case of a Windows drive
	}
	return strings.TrimSuffix(p, "/") + "/"
}

// Tell gives a legacy server a notification from the client that has it to itself.
func (in *Instance) Tell(client Channel, method string, params wire.Value) {
	if c := in.live.Load(); c != nil && !c.hello.revision.Modern() && in.introduction().client == client {
		c.post(&wire.Message{Method: method, Params: params})
	}
}
