package upstream

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxRounds bounds how often one call may come back with questions.
const maxRounds = 32

// callModern answers a modern server's questions through the caller's Channel
// and repeats the call, unless the client does that for itself.
func (in *Instance) callModern(ctx context.Context, request *Request) (*wire.Message, error) {
	request = request.with("task", nil)
	// Roots and sampling must pass through here where the config has a say, and a private process ends with its call.
	if (in.isSessionsCopy() || in.server().Roots != nil || in.samples()) && bridge.Asks(request.Method) {
		request = request.seenThrough()
	}
	if request.Direct || !bridge.Asks(request.Method) {
		return in.exchangeModern(ctx, request)
	}
	request, err := request.firstRound()
	if err != nil {
		return nil, err
	}
	began, backoff := time.Now(), 25*time.Millisecond
	for rounds := 0; rounds < maxRounds; {
		reply, err := in.exchangeModern(ctx, request)
		if err != nil || !reply.Result.Get("resultType").Is(bridge.InputRequired) {
			return reply, err
		}
		var answers wire.Value
		if questions := reply.Result.Get("inputRequests").Object(); len(questions) > 0 {
			if answers, err = in.askAll(ctx, request, questions); err != nil {
				return nil, err
			}
			rounds, began = rounds+1, time.Now()
		} else if time.Since(began) > in.server().Timeout {
			return nil, in.explain(&timeoutError{"timeout", in.server().Timeout}, false)
		} else if backoff = min(2*backoff, 2*time.Second); !pause(ctx, backoff) {
			return nil, context.Cause(ctx)
		}
		request = request.with("inputResponses", answers).with("requestState", reply.Result.Get("requestState"))
	}
	return nil, in.explain(fmt.Errorf("it was still asking after %d rounds of questions", maxRounds), false)
}

// seenThrough returns a copy whose rounds and task are run here, not left to the client.
func (r *Request) seenThrough() *Request {
	changed := *r
	changed.Direct = false
	changed.Peer.Capabilities = bridge.WithTasksExtension(r.Peer.Capabilities, false)
	return &changed
}

// exchangeModern mends the two refusals that are maitre's to mend. Neither means that the call ran.
func (in *Instance) exchangeModern(ctx context.Context, request *Request) (*wire.Message, error) {
	reply, err := in.exchange(ctx, request)
	failure := rpcError(err)
	switch {
	case failure == nil || request.Method != wire.ToolsCall:
	case failure.Code == wire.CodeHeaderMismatch && in.server().URL != "": // a process gets no headers
		in.markStale(wire.Tools)
		in.AwaitRefresh(ctx)
		return in.exchange(ctx, request)
	case failure.Code == wire.CodeMissingCapability && bridge.HasTasksExtension(failure.Data.Get("requiredCapabilities")) &&
		!request.Direct:
		return in.runModernTask(ctx, request)
	}
	return reply, err
}

// askAll puts one round's questions to the client together, and returns the answers under the same keys.
func (in *Instance) askAll(ctx context.Context, request *Request, questions wire.Object) (wire.Value, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if len(questions) > maxOpenQuestions {
		return nil, in.explain(fmt.Errorf("it asked %d questions at once", len(questions)), false)
	}
	answers := make(wire.Object, len(questions))
	var all sync.WaitGroup
	for i, entry := range questions {
		all.Go(func() {
			q := Question{Server: in.Name(), Method: entry.Value.Get("method").Text(), Params: entry.Value.Get("params")}
			if q.Method != wire.RootsList && q.Method != wire.CreateMessage && q.Method != wire.Elicit {
				cancel(in.explain(fmt.Errorf("it asked for %q, which is no question for a client", q.Method), false))
				return
			}
			ask := request.Channel.Ask
			if q.Method == wire.CreateMessage && in.samples() {
				ask = in.sample
			}
			answer, err := ask(ctx, q)
			answer, err = in.vetAnswer(q.Method, answer, err)
			if wire.CodeOf(err) == wire.CodeMissingCapability {
				cancel(err)
			} else if err != nil {
				cancel(in.explain(fmt.Errorf("its question (%s) got no answer: %w", q.Method, err), false))
			}
			answers[i] = wire.Member{Key: entry.Key, Value: answer}
		})
	}
	all.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return answers.Encode(), nil
}
