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

// cannotAsk reports whether err, from asking the user, means that the client has no way to ask.
func cannotAsk(err error) bool {
	code := wire.CodeOf(err)
	return code == wire.CodeMissingCapability || code == wire.CodeMethodNotFound || errors.Is(err, upstream.ErrNoChannel)
}

// awaitApproval waits for a decision in the console, and returns why the call may not run.
func (a *consent) awaitApproval(ctx context.Context, c *Call, notAsked error) error {
	r := c.request
	r.turn.end()
	defer codemode.Pause(ctx)()
	e := c.entry()
	e.Config = r.snapshot.Config
	progress := &waitProgress{Channel: r.channel}
	decision, err := a.approvals.Await(ctx, approval.Request{
		Call: e.ForApproval(), Settings: e.Config.Approvals, Gone: func() error { return a.abandoned(r) }, Remind: progress.remind,
	})
	if decision.State == "" {
		return nobodyToAsk(fmt.Errorf("%w, and %w", notAsked, err))
	}
	c.approval, r.channel = &decision.Outcome, progress
	return err
}

// abandoned says why nobody is left to get the call's result, or returns nil.
// Neither cause cancels the request, since calls that are already running may finish.
func (a *consent) abandoned(r *request) error {
	if isClosed(a.draining) { // as it is once stdin has closed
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
