package upstream

import (
	"context"
	"errors"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Call sends a client's request and waits for the result. The error is the
// server's own as a *wire.Error, a *Failure, or the cause that ended ctx.
func (in *Instance) Call(ctx context.Context, request *Request) (Reply, error) {
	in.BeginCall()
	defer in.EndCall()
	c, err := in.acquire(ctx)
	if err != nil {
		return Reply{}, err
	}
	if request.Peer.LogLevel != "" {
		in.RequestLogLevel(ctx, request.Peer.LogLevel)
	}
	revision := c.hello.revision
	var reply *wire.Message
	if revision.Modern() {
		reply, err = in.callModern(ctx, request)
	} else {
		reply, err = in.callLegacy(ctx, request)
	}
	if err != nil {
		return Reply{}, bridge.Error(request.Peer.Revision, revision, request.Method, err)
	}
	return Reply{reply.Result, reply.Extra, revision}, nil
}

// exchange sends one request. It sends it again only where the server
// certainly did not act on it, and never where it may have.
func (in *Instance) exchange(ctx context.Context, request *Request) (*wire.Message, error) {
	for tries := 1; ; tries++ {
		c, err := in.acquireAsLoggedIn(ctx)
		if err != nil {
			return nil, err
		}
		reply, err := c.roundTrip(ctx, c.hello.revision, request)
		if err == nil {
			if _, err = reply.Outcome(); err == nil && !reply.Result.IsObject() {
				return nil, in.explain(errors.New("its reply is malformed: the result is not an object"), false)
			}
			return reply, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		_, notSent := errors.AsType[*transport.NotSentError](err)
		notSent = notSent && !errors.Is(err, transport.ErrOutboxFull)
		if !notSent && !errors.Is(err, transport.ErrSessionLost) && !errors.Is(err, errRetired) || tries == 2 {
			return nil, in.outcomeOf(c, err)
		}
		if c.pid != 0 {
			c.awaitEnd(ctx) // a pipe that is broken is about to be reported, with the exit status
		} else {
			c.retire()
		}
	}
}

func (c *conn) awaitEnd(ctx context.Context) {
	select {
	case <-c.retired:
	case <-ctx.Done():
	}
}

// outcomeOf keeps a server's own error, and explains any other.
func (in *Instance) outcomeOf(c *conn, err error) error {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure
	}
	return in.explain(err, c.ctx.Err() != nil)
}

// with returns a copy of the request whose params have the key set.
func (r *Request) with(key string, value wire.Value) *Request {
	if value == nil && r.Params.Get(key) == nil {
		return r
	}
	changed := *r
	changed.Params = slices.Clone(r.Params).Set(key, value)
	return &changed
}

// followUp returns another request within the same call.
func (r *Request) followUp(method string, params wire.Object) *Request {
	return &Request{Method: method, Params: params, Peer: r.Peer, Client: r.Client, Channel: r.Channel}
}

var errForeignState = wire.Errorf(wire.CodeInvalidParams,
	"this requestState is unknown, used or expired; make the request again without it")

// firstRound refuses to go on from a round that the server never had.
func (r *Request) firstRound() (*Request, error) {
	if r.Peer.Revision.Modern() && r.Params.Get("requestState").IsSet() {
		return nil, errForeignState
	}
	return r.with("inputResponses", nil).with("requestState", nil), nil
}

func (in *Instance) callLegacy(ctx context.Context, request *Request) (*wire.Message, error) {
	if request.Peer.Revision == wire.Rev20251125 {
		return in.exchange(ctx, request)
	}
	request, err := request.firstRound()
	if err != nil {
		return nil, err
	}
	for round := 0; ; round++ {
		var reply *wire.Message
		if request.NeedsTask {
			reply, err = in.runLegacyTask(ctx, request)
		} else {
			reply, err = in.exchange(ctx, request.with("task", nil))
		}
		if wire.CodeOf(err) != wire.CodeURLElicitation || !request.Peer.Revision.Modern() || round == maxRounds {
			return reply, err
		}
		if err := in.visitURLs(ctx, request, rpcError(err)); err != nil {
			return nil, err
		}
	}
}

// visitURLs asks a modern client what a 2025-11-25 server gave as an error. The call did not run.
func (in *Instance) visitURLs(ctx context.Context, request *Request, needed *wire.Error) error {
	elicitations := needed.Data.Get("elicitations").Items()
	if len(elicitations) == 0 {
		return needed
	}
	for _, params := range elicitations {
		answer, err := request.Channel.Ask(ctx, Question{Server: in.Name(), Method: wire.Elicit, Params: params})
		if err != nil {
			return err
		}
		if !answer.Get("action").Is("accept") {
			return in.explain(errors.New("it needs the user to visit a page first, and the user did not agree"), false)
		}
	}
	return nil
}
