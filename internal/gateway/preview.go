package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway/view"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/tools/codemode"
)

// A Preview is the menu that some config would make of the servers' catalogs
// as they are now. It can be searched, but has no way to call a tool.
type Preview struct {
	gateway  *Gateway
	snapshot *view.Snapshot
	profile  string
}

// Preview takes a config that differs from the running one only in its curation.
func (g *Gateway) Preview(cfg *config.Config, profile string) *Preview {
	return &Preview{g, g.servers.NewSnapshot(cfg, profile, g.servers.Shared(profile).Instances), profile}
}

// Menu returns the menu.
func (p *Preview) Menu() *menu.Menu { return p.snapshot.Menu(wire.LatestLegacy) }

// Look runs search_tools or browse_tools as a client's call would, unlogged.
func (p *Preview) Look(ctx context.Context, name string, arguments wire.Value) (wire.Value, error) {
	s := p.gateway.newSession(inProcess, p.profile, nil)
	defer s.close()
	s.Fixed = p.snapshot
	r := &request{session: s, route: route{view: &s.View, snapshot: p.snapshot, menu: p.Menu()}}
	look := p.gateway.finder.search
	if name == menu.BrowseTools {
		look = browse
	}
	result, err := look(ctx, &Call{Tool: r.menu.ProvidedTool(name), Arguments: arguments, request: r})
	if _, refused := errors.AsType[refusal](err); refused {
		return wire.ErrorResult(err.Error()), nil
	}
	return result, err
}

// FirstCall runs a script as far as its first call, and returns that call unmade.
func (p *Preview) FirstCall(ctx context.Context, code string) (string, wire.Value, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limits := p.snapshot.Config.Code
	script := codemode.Script{Code: code, Limits: codemode.Limits{Time: limits.Timeout, Memory: limits.Memory, Parallel: 1}}
	for _, tool := range menu.ForModels(p.Menu().Tools) {
		script.Tools = append(script.Tools, tool.Name)
	}
	script.Call = func(_ context.Context, name string, arguments wire.Value) (wire.Value, error) {
		stop(firstCall{name, arguments})
		return nil, context.Canceled
	}
	_, err := codemode.Run(ctx, script)
	if call, ok := errors.AsType[firstCall](context.Cause(ctx)); ok {
		return call.name, call.arguments, nil
	}
	if err == nil {
		err = errors.New("the script calls no tool")
	}
	return "", nil, err
}

// A firstCall is the cause with which a script's dry run is stopped.
type firstCall struct {
	name      string
	arguments wire.Value
}

func (c firstCall) Error() string { return fmt.Sprintf("the script would call %s", c.name) }
