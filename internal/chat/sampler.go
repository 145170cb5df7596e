package chat

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// loggedSampleRefusals is how many of a server's refusals in a row are logged. More could push the real calls out of the log.
const loggedSampleRefusals = 1000

// A Sampler answers sampling/createMessage, without asking anyone, for the servers that have sampling: MODEL.
// It holds each to an hourly budget, and logs its requests as calls.
type Sampler struct {
	Models *llm.Clients
	Calls  *calllog.Log
	Logger *slog.Logger

	accounts sync.Map // accountKey → *account
}

// An accountKey holds the user of a server's copy, so that one user cannot spend another's budget.
type accountKey struct{ server, user string }

type account struct {
	budget   Budget
	tool     menu.Tool // stands for its requests in the call log
	refusals atomic.Int64
}

// Sample is an upstream.Sampler.
func (s *Sampler) Sample(ctx context.Context, request upstream.Sample) (wire.Value, error) {
	cfg, began := s.Models.Config(), time.Now()
	found, _ := s.accounts.LoadOrStore(accountKey{request.Server, request.User.UserID()},
		&account{tool: menu.Tool{Name: calllog.Sampling, Original: calllog.Sampling, Server: request.Server}})
	from := found.(*account)
	result, logged, err := s.ask(ctx, request, &from.budget)
	_, refused := errors.AsType[BudgetError](err)
	if err == nil {
		from.refusals.Store(0)
	}
	if cfg.Log.Enabled && (err == nil || from.refusals.Add(1) <= loggedSampleRefusals || !refused) {
		s.Calls.Add(calllog.Entry{
			Config: cfg, Time: began, Duration: time.Since(began), User: request.User, Tool: &from.tool,
			ClientInfo: wire.EmptyObject.With("name", wire.String("server "+request.Server)),
			Arguments:  request.Params, Result: logged, Err: err, Refused: refused,
		})
	}
	return result, err
}

// ask returns the server's answer, and the same with the tokens that it took.
// The model reads only what the request holds: includeContext is ignored.
func (s *Sampler) ask(ctx context.Context, sample upstream.Sample, budget *Budget) (result, logged wire.Value, err error) {
	client, err := s.Models.Get(sample.Model)
	if err != nil {
		s.Logger.Warn("a server's sampling request failed: " + err.Error())
		return nil, nil, errors.New("the model that answers this server cannot be used; maitre's log says why")
	}
	request, err := samplingRequest(sample.Params)
	if err != nil {
		return nil, nil, err
	}
	settle, err := budget.reserve(s.Models.Config().Limits, &request, client.Config().MaxTokens)
	if err != nil {
		return nil, nil, err
	}
	reply, err := client.Complete(ctx, request)
	if err != nil {
		return nil, nil, err // what was reserved stays spent, since a reply that was cut off is paid for too
	}
	settle(reply)
	result = samplingResult(reply)
	tokens := wire.Object{}.Set("input", wire.Int(int64(reply.Usage.Input))).Set("output", wire.Int(int64(reply.Usage.Output)))
	return result, wire.EmptyObject.With("usage", tokens.Encode()).Extend(result), nil // first, where truncation cannot reach it
}
