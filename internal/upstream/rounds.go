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
// and repeats the call, unless the client does that for itself (MCP 2026-07-28, basic/patterns/mrtr).
func (k *caller) callModern(ctx context.Context, request *Request) (*wire.Message, error) {
	request = request.with("task", nil)
	// Roots and sampling must pass through here where the config has a say, and a session's copy would not live to see the retry.
	if (k.perSession || k.server().Roots != nil || k.client.samples()) && bridge.Asks(request.Method) {
		request = request.runToCompletion()
	}
	if request.Direct || !bridge.Asks(request.Method) {
		return k.exchangeModern(ctx, request)
	}
	request, err := request.firstRound()
	if err != nil {
		return nil, err
	}
	began, backoff := time.Now(), 50*time.Millisecond
	for rounds := 0; rounds < maxRounds; {
		reply, err := k.exchangeModern(ctx, request)
		if err != nil || !reply.Result.Get("resultType").Is(bridge.InputRequired) {
			return reply, err
		}
		var answers wire.Value
		if questions := reply.Result.Get("inputRequests").Object(); len(questions) > 0 {
			answers, err = k.askAll(ctx, request, questions)
			if err != nil {
				return nil, err
			}
			rounds, began = rounds+1, time.Now()
		} else if time.Since(began) > k.server().Timeout {
			return nil, k.log.failure(&timeoutError{"timeout", k.server().Timeout})
		} else if pause(ctx, backoff) { // the result holds only state
			backoff = min(2*backoff, 2*time.Second)
		} else {
			return nil, context.Cause(ctx)
		}
		request = request.with("inputResponses", answers).with("requestState", reply.Result.Get("requestState"))
	}
	return nil, k.log.failure(fmt.Errorf("it was still asking after %d rounds of questions", maxRounds))
}

// runToCompletion returns a copy whose rounds and task are run here, not left to the client.
func (r *Request) runToCompletion() *Request {
	changed := *r
	changed.Direct = false
	changed.Peer.Capabilities = bridge.WithTasksExtension(r.Peer.Capabilities, false)
	return &changed
}

// exchangeModern recovers from stale Mcp-Param headers and from a missing tasks extension.
// Neither refusal means that the call ran.
func (k *caller) exchangeModern(ctx context.Context, request *Request) (*wire.Message, error) {
	reply, err := k.exchange(ctx, request)
	failure := rpcError(err)
	switch {
	case failure == nil || request.Method != wire.ToolsCall:
	case failure.Code == wire.CodeHeaderMismatch && k.IsRemote(): // a process gets no headers
		k.catalog.markStale(false, wire.Tools)
		k.catalog.awaitRefresh(ctx)
		return k.exchange(ctx, request)
	case failure.Code == wire.CodeMissingCapability && bridge.HasTasksExtension(failure.Data.Get("requiredCapabilities")) &&
		!request.Direct:
		return k.runModernTask(ctx, request)
	}
	return reply, err
}

// askAll puts one round's questions to the client together, and returns the answers under the same keys.
func (k *caller) askAll(ctx context.Context, request *Request, questions wire.Object) (wire.Value, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if len(questions) > maxOpenQuestions {
		return nil, k.log.failure(fmt.Errorf("it asked %d questions at once", len(questions)))
	}
	answers := make(wire.Object, len(questions))
	var all sync.WaitGroup
	for i, entry := range questions {
		all.Go(func() {
			q := Question{Server: k.Name(), Method: entry.Value.Get("method").Text(), Params: entry.Value.Get("params")}
			if q.Method != wire.RootsList && q.Method != wire.CreateMessage && q.Method != wire.Elicit {
				cancel(k.log.failure(fmt.Errorf("it asked for %q, which is no question for a client", q.Method)))
				return
			}
			ask := request.Channel.Ask
			if q.Method == wire.CreateMessage && k.client.samples() {
				ask = k.client.sample
			}
			answer, err := ask(ctx, q)
			answer, err = k.client.confineRoots(q.Method, answer, err)
			if wire.CodeOf(err) == wire.CodeMissingCapability {
				cancel(err)
			} else if err != nil {
				cancel(k.log.failure(fmt.Errorf("its question (%s) got no answer: %w", q.Method, err)))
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
