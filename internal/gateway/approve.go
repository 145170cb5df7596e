package gateway

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/maitre-mcp/maitre/internal/gateway/approval"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/tools/codemode"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

var errStopping = errors.New("maitre is shutting down; call again once it is back")

// goesToConsole reports whether err, from asking the user, means that the client has no way to ask.
// A client inside this process has a person at hand, or an option such as --allow.
func (r *request) goesToConsole(err error) bool {
	if err == nil || r.session.local != nil || r.session.gateway.options.Approvals == nil {
		return false
	}
	code := wire.CodeOf(err)
	return code == wire.CodeMissingCapability || code == wire.CodeMethodNotFound || errors.Is(err, upstream.ErrNoChannel)
}

// awaitApproval waits for a decision in the console, and returns why the call may not run.
func (c *Call) awaitApproval(ctx context.Context, cannotAsk error) error {
	r, g := c.request, c.request.session.gateway
	r.turn.end()
	defer codemode.Pause(ctx)()
	e := c.entry()
	e.Config = r.snapshot.cfg
	progress := &waitProgress{Channel: r.channel}
	a, err := g.options.Approvals.Await(ctx, approval.Request{
		Call: e.ForApproval(), Settings: e.Config.Approvals, Gone: r.whyGone, Remind: progress.remind,
	})
	if a.State == "" {
		return nobodyToAsk(fmt.Errorf("%w, and %w", cannotAsk, err))
	}
	c.approval, r.channel = &a.Outcome, progress
	return err
}

// whyGone tells the ends of a wait that cancel no request: other calls may run on through them.
func (r *request) whyGone() error {
	if r.session.gateway.isDraining() { // as it is once stdin has closed
		return errStopping
	}
	// A dropped stream cannot be resumed, so the result would reach nobody. A modern client's cancels the call.
	if response, ok := r.out.(*transport.Response); ok && !r.peer.Revision.Modern() && isClosed(response.Done()) {
		return errSessionEnded
	}
	return nil
}

// waitStep is the progress of one reminder: too little to move a bar, and exact in binary.
const waitStep = 1.0 / 1024

// A waitProgress reports a wait as the call's progress. That must grow, so
// it then puts the server's own after it.
type waitProgress struct {
	upstream.Channel
	done float64 // fixed before the server is called
}

func (p *waitProgress) remind(left time.Duration) {
	message := fmt.Sprintf("Waiting for approval in maitre's console; %s left", left.Round(time.Second))
	p.Channel.Notify("", wire.Progress, wire.Object{}.Set("progress", number(p.done)).Set("message", wire.String(message)).Encode())
	p.done += waitStep
}

// Notify implements upstream.Channel.
func (p *waitProgress) Notify(server, method string, params wire.Value) {
	if method == wire.Progress {
		params = params.Update("progress", p.after).Update("total", p.after)
	}
	p.Channel.Notify(server, method, params)
}

func (p *waitProgress) after(value wire.Value) wire.Value {
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return value
	}
	return number(p.done + n)
}

func number(n float64) wire.Value { return strconv.AppendFloat(nil, n, 'f', -1, 64) }
