package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var errCancelled = errors.New("the call was cancelled")

// record hands each call to the call log, however it ends.
func record(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		result, err := next(ctx, c)
		c.record(ctx, result, err)
		return result, err
	}
}

// turnAway records a call that ends before the steps, and returns err.
func (c *Call) turnAway(ctx context.Context, err error) error {
	c.record(ctx, nil, err)
	return err
}

// record only captures: the log's writer does all that takes time.
func (c *Call) record(ctx context.Context, result wire.Value, err error) {
	r, s := c.request, c.request.session
	log, cfg := s.gateway.options.Calls, s.gateway.cfg.Load()
	if log == nil || !cfg.Log.Enabled {
		return
	}
	if r.peer.Revision.Modern() && result.Get("resultType").Is(bridge.InputRequired) {
		return // the client comes back with its answers, and that round is the call
	}
	if r.snapshot != nil {
		cfg = r.snapshot.cfg // it has the secrets that the call ran with
	}
	e := c.entry()
	e.Config, e.Duration, e.Result, e.Err = cfg, time.Since(c.began), result, cmp.Or(err, c.failure)
	_, e.Refused = errors.AsType[refusal](e.Err)
	if !s.stateless {
		e.Session = s.label
	}
	if e.Err != nil && ctx.Err() != nil {
		e.Result, e.Err = nil, errCancelled
	}
	log.Add(e)
}

// entry is what the log needs of a call besides its end.
func (c *Call) entry() calllog.Entry {
	r := c.request
	return calllog.Entry{
		Time: c.began, User: r.user, ClientInfo: r.peer.Info, Profile: r.session.profile, Door: c.door,
		Name: r.params.Get("name"), Tool: c.Tool, Arguments: c.Arguments, Filled: c.filled, Meta: r.trustedMeta(), ScriptHidden: c.scriptHidden,
		Approval: c.approval,
	}
}
