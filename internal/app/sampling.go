package app

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// loggedSampleRefusals is how many of a server's refusals in a row are logged. More could push the real calls out of the log.
const loggedSampleRefusals = 1000

// A sampler answers the servers that have sampling: MODEL.
type sampler struct {
	app      *App
	spenders sync.Map // spenderKey → *spender
}

// A spenderKey holds the user of a server's copy, so that one user cannot spend another's budget.
type spenderKey struct{ server, user string }

type spender struct {
	budget   chat.Budget
	tool     menu.Tool // stands for its requests in the call log
	refusals atomic.Int64
}

func (s *sampler) sample(ctx context.Context, request upstream.Sample) (wire.Value, error) {
	cfg, began := s.app.Config(), time.Now()
	found, _ := s.spenders.LoadOrStore(spenderKey{request.Server, request.User.UserID()},
		&spender{tool: menu.Tool{Name: calllog.Sampling, Original: calllog.Sampling, Server: request.Server}})
	from := found.(*spender)
	result, logged, err := s.ask(ctx, request, &from.budget)
	_, refused := errors.AsType[chat.BudgetError](err)
	if err == nil {
		from.refusals.Store(0)
	}
	if cfg.Log.Enabled && (err == nil || from.refusals.Add(1) <= loggedSampleRefusals || !refused) {
		s.app.calls.Add(calllog.Entry{
			Config: cfg, Time: began, Duration: time.Since(began), User: request.User, Tool: &from.tool,
			ClientInfo: wire.EmptyObject.With("name", wire.String("server "+request.Server)),
			Arguments:  request.Params, Result: logged, Err: err, Refused: refused,
		})
	}
	return result, err
}

// ask returns the server's answer, and the same with the tokens that it took.
func (s *sampler) ask(ctx context.Context, request upstream.Sample, budget *chat.Budget) (result, logged wire.Value, err error) {
	client, err := s.app.Model(request.Model)
	if err != nil {
		s.app.options.Logger.Warn("a server's sampling request failed: " + err.Error())
		return nil, nil, errors.New("the model that answers this server cannot be used; maitre's log says why")
	}
	result, usage, err := chat.Sample(ctx, client, request.Params, budget, s.app.Config().Limits)
	if err != nil {
		return nil, nil, err
	}
	tokens := wire.Object{}.Set("input", wire.Int(int64(usage.Input))).Set("output", wire.Int(int64(usage.Output)))
	return result, wire.EmptyObject.With("usage", tokens.Encode()).Extend(result), nil // first, where no cut reaches it
}
