package gateway

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A Frame is a widget that maitre itself shows. It reaches its own server and no other.
type Frame struct {
	Server  string
	Dialect menu.Dialect
}

// RequestFrom makes a widget's request. Of its params only the name, the
// arguments and the URI count, so that its _meta can fill no hidden parameter.
func (l *Local) RequestFrom(ctx context.Context, frame Frame, method string, params wire.Value) (result wire.Value, err error) {
	kept := wire.Object{}
	switch method {
	case wire.ToolsCall:
		kept = kept.Set("name", params.Get("name")).Set("arguments", params.Get("arguments"))
	case wire.ResourcesRead:
		kept = kept.Set("uri", params.Get("uri"))
	case wire.ToolsList, wire.ResourcesList:
	default:
		return nil, wire.Errorf(wire.CodeMethodNotFound, "a widget cannot send %q", method)
	}
	r, err := l.session.accept(ctx, &wire.Message{ID: wire.Int(1), Method: method, Params: kept.Encode()}, notifier(nil), nil)
	if err != nil {
		return nil, err
	}
	defer r.cancel(nil)
	defer r.leave()
	r.frame = &frame
	return r.dispatch()
}

// callFromFrame is the widgets' door.
func (r *request) callFromFrame(ctx context.Context, name string) (wire.Value, error) {
	call := &Call{Arguments: r.params.Get("arguments"), request: r, began: time.Now(), door: store.ByWidget}
	if !r.find(ctx, func(m *menu.Menu) bool { call.Tool = m.ToolOf(r.frame.Server, name); return call.Tool != nil }) {
		return nil, call.reject(ctx, r.frame.lacks(name))
	}
	return r.session.gateway.handle(ctx, call)
}

func (f *Frame) lacks(name string) error {
	return wire.Errorf(wire.CodeInvalidParams, "server %q offers no tool %q, and a widget reaches only its own server", f.Server, name)
}

// screenAudience keeps widgets to the tools that are for them, and maitre's own model to the rest.
func screenAudience(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		switch frame := c.request.frame; {
		case frame == nil:
			if c.request.isModels() && !c.Tool.ForModel() {
				return nil, refusal{onlyForWidgets(c.Tool)}
			}
		case c.Tool.Server != frame.Server: // the name has moved since the door
			return nil, frame.lacks(c.Tool.Name)
		case !c.Tool.ForApp(frame.Dialect):
			return nil, wire.Errorf(wire.CodeInvalidParams,
				`widgets may not call %s; its server must put "app" in _meta.ui.visibility, or set openai/widgetAccessible`, c.Tool.Name)
		}
		return next(ctx, c)
	}
}

func onlyForWidgets(tool *menu.Tool) error {
	return fmt.Errorf("%s is only for its server's widgets", tool.Name)
}

// isModels reports whether a request comes from maitre's own chat. Of another
// host's calls it cannot be known whether a model or a widget made them.
func (r *request) isModels() bool {
	return r.frame == nil && r.session.local != nil && r.session.local.Consent != nil
}

// bareTool finds what a widget in another host means by a name that is not
// offered. It comes after find, so that every server which may have the name has listed.
func (r *request) bareTool(name string) (*menu.Tool, error) {
	tool, candidates := r.menu.Bare(name)
	switch hidden := r.toolBehindLogin(name); {
	case hidden != nil && tool == nil:
		return hidden, nil
	case r.isModels() || tool == nil && candidates == nil:
		return nil, r.unknownTool(name)
	case tool == nil:
		return nil, wire.Errorf(wire.CodeInvalidParams,
			`several servers with widgets have a tool %q; call %s, or give each server a profile of its own with prefix: ""`,
			name, strings.Join(candidates, " or "))
	}
	return tool, nil
}

// listed returns a list as this caller may see it.
func (r *request) listed(list wire.List) wire.Value {
	switch {
	case r.frame != nil:
		return r.frame.list(r.menu, list)
	case list == wire.Tools && r.peer.DrawsWidgets():
		return r.menu.ListForApps()
	}
	return r.menu.List(list)
}

func (f *Frame) list(m *menu.Menu, list wire.List) wire.Value {
	var entries []wire.Value
	if list == wire.Tools {
		for _, tool := range m.Tools {
			if tool.Server == f.Server && tool.ForApp(f.Dialect) {
				entries = append(entries, tool.Definition)
			}
		}
	} else {
		for _, entry := range m.List(list).Get(wire.Lists[list].Field).Items() {
			if server, _, _ := m.Resource(entry.Get("uri").Text()); server == f.Server {
				entries = append(entries, entry)
			}
		}
	}
	return wire.ArrayUnder(wire.Lists[list].Field, entries)
}

// resourceOfFrame sends every read to the widget's own server, whoever else has the URI.
func (r *request) resourceOfFrame(ctx context.Context, uri string) (server, original string, err error) {
	server = r.frame.Server
	if !r.find(ctx, func(*menu.Menu) bool { return r.snapshot.instance(server) != nil }) {
		return "", "", wire.Errorf(wire.CodeInvalidParams, "the widget's server %q is no longer in the menu", server)
	}
	if owner, own, _ := r.menu.Resource(uri); owner == server {
		return server, own, nil
	}
	return server, uri, nil
}
