package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

const (
	// statePrefix tells maitre's requestState from a server's.
	statePrefix = "maitre."
	maxParked   = 10 * time.Minute
)

var (
	errUnknownState = wire.Errorf(wire.CodeInvalidParams,
		"this requestState is unknown, used, expired or for another request; make the request again without it")
	errNoRetry = errors.New("the client did not come back with an answer")
)

// parking holds the calls that wait for a modern client's retry, by their
// requestState. That is random and works once, so it cannot be forged or replayed
// (2026-07-28, Multi Round-Trip Requests).
type parking struct {
	limits func() config.Limits
	auth   *auth.Verifier

	mu    sync.Mutex
	calls map[string]*parkedCall
}

// A parkedCall is a modern client's call that stays open toward the server
// while the client's requests come and go: one for each round of questions.
type parkedCall struct {
	pk     *parking
	origin *request // what the call runs as, in its own goroutine
	cancel context.CancelCauseFunc
	asked  chan struct{} // signals new questions
	done   chan struct{} // closed once result and err are set
	result wire.Value
	err    error

	expiry *time.Timer // under parking.mu

	mu        sync.Mutex
	current   *request // nil between rounds
	questions map[string]*parkedQuestion
	lastKey   int
}

type parkedQuestion struct {
	request wire.Value
	answer  chan wire.Value
}

// run runs a call apart from its request, so that the request can end with a question.
func (pk *parking) run(r *request, m method) (wire.Value, error) {
	origin := *r
	p := &parkedCall{pk: pk, origin: &origin, current: r, asked: make(chan struct{}, 1), done: make(chan struct{})}
	origin.channel = p
	origin.ctx, p.cancel = context.WithCancelCause(r.session.ctx)
	r.session.holders.Add(1)
	go func() {
		defer origin.session.release()
		defer p.cancel(nil)
		defer close(p.done)
		defer origin.releaseServers()
		defer origin.recovered(&p.err)
		p.result, p.err = m.serve(origin.ctx, &origin)
	}()
	return p.await(r)
}

// await ends the request with the call's result, or with its open questions.
func (p *parkedCall) await(r *request) (wire.Value, error) {
	for {
		select {
		case <-p.done:
			r.extra = p.origin.extra
			return p.result, p.err
		case <-r.ctx.Done():
			p.attach(nil)
			p.cancel(context.Cause(r.ctx))
			return nil, context.Cause(r.ctx)
		case <-p.asked:
			if questions := p.detach(); questions != nil {
				return p.park(questions)
			}
		}
	}
}

func (p *parkedCall) attach(r *request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = r
}

// detach ends the round if there are open questions, and returns them.
func (p *parkedCall) detach() wire.Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	var questions wire.Object
	for _, key := range slices.Sorted(maps.Keys(p.questions)) {
		questions, p.current = questions.Set(key, p.questions[key].request), nil
	}
	return questions
}

func (p *parkedCall) park(questions wire.Object) (wire.Value, error) {
	pk, limits, state := p.pk, p.pk.limits(), statePrefix+rand.Text()
	pk.mu.Lock()
	defer pk.mu.Unlock()
	if len(pk.calls) >= limits.AllRequests {
		err := wire.Errorf(wire.CodeBusy, "%d calls wait for answers already; try again later, or raise limits.all_requests", len(pk.calls))
		p.cancel(err)
		return nil, err
	}
	if pk.calls == nil {
		pk.calls = map[string]*parkedCall{}
	}
	pk.calls[state] = p
	p.expiry = time.AfterFunc(min(maxParked, limits.SessionIdle), func() {
		if pk.take(state, func(*parkedCall) bool { return true }) != nil {
			p.cancel(errNoRetry)
		}
	})
	return wire.Object{}.Set("resultType", wire.String(bridge.InputRequired)).
		Set("inputRequests", questions.Encode()).Set("requestState", wire.String(state)).Encode(), nil
}

func (pk *parking) take(state string, matches func(*parkedCall) bool) *parkedCall {
	pk.mu.Lock()
	defer pk.mu.Unlock()
	p := pk.calls[state]
	if p == nil || !matches(p) {
		return nil
	}
	delete(pk.calls, state)
	p.expiry.Stop()
	return p
}

// holds reports whether r resumes a parked call.
func (pk *parking) holds(r *request) bool {
	if !r.peer.Revision.Modern() || !strings.HasPrefix(r.params.Get("requestState").Text(), statePrefix) {
		return false
	}
	// The state may be that of another maitre, which is one of the servers.
	pk.mu.Lock()
	defer pk.mu.Unlock()
	return pk.calls[r.params.Get("requestState").Text()] != nil
}

// resume hands a retry's answers to the parked call. Questions left unanswered are asked again.
func (pk *parking) resume(r *request) (wire.Value, error) {
	answers := r.params.Get("inputResponses")
	if answers.IsSet() && (!answers.IsObject() || slices.ContainsFunc(answers.Object(), func(m wire.Member) bool { return !m.Value.IsObject() })) {
		return nil, wire.Errorf(wire.CodeInvalidParams, "params.inputResponses must map each question's key to its answer, an object")
	}
	p := pk.take(r.params.Get("requestState").Text(), func(p *parkedCall) bool { return repeats(r, p.origin) })
	if p == nil {
		return nil, errUnknownState
	}
	r.turn.end()
	p.mu.Lock()
	p.current = r
	for answer := range answers.Members() {
		if question := p.questions[answer.Key.Text()]; question != nil {
			delete(p.questions, answer.Key.Text())
			question.answer <- answer.Value
		}
	}
	p.mu.Unlock()
	p.signal()
	return p.await(r)
}

// repeats reports whether r asks for just what first did, so that a retry cannot change what was answered for.
func repeats(r, first *request) bool {
	sameClient := r.session == first.session || r.session.kind == stateless && first.session.kind == stateless && r.session.Profile == first.session.Profile
	if r.message.Method != first.message.Method || !sameClient || r.session.UserID != first.session.UserID {
		return false
	}
	return !slices.ContainsFunc([]string{"name", "uri", "arguments"}, func(key string) bool {
		return !sameJSON(r.params.Get(key), first.params.Get(key))
	})
}

// sameJSON ignores the order of keys, and takes an empty object for none.
func sameJSON(a, b wire.Value) bool {
	canonical := func(v wire.Value) wire.Value {
		if !v.IsSet() {
			return wire.EmptyObject
		}
		return v.Canonical()
	}
	return bytes.Equal(a, b) || bytes.Equal(canonical(a), canonical(b))
}

func (p *parkedCall) signal() {
	select {
	case p.asked <- struct{}{}:
	default:
	}
}

// Notify implements upstream.Channel. Between rounds the client has no stream.
func (p *parkedCall) Notify(server, method string, params wire.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.current.Notify(server, method, params)
	}
}

// Ask implements upstream.Channel.
func (p *parkedCall) Ask(ctx context.Context, q upstream.Question) (wire.Value, error) {
	peer := p.origin.peer
	if err := peer.CanAnswer(q.Method, q.Params); err != nil {
		return nil, err
	}
	params := bridge.Question(peer.Revision, q.Method, q.Params).Update("_meta", func(meta wire.Value) wire.Value {
		return bridge.WithoutKeys(meta, wire.MetaProgressToken, wire.MetaRelatedTask)
	})
	if params == nil {
		params = wire.EmptyObject // optional, but the official Go SDK fails without it
	}
	question := &parkedQuestion{
		request: wire.Object{}.Set("method", wire.String(q.Method)).Set("params", params).Encode(),
		answer:  make(chan wire.Value, 1),
	}
	p.mu.Lock()
	p.lastKey++
	key := "q" + strconv.Itoa(p.lastKey)
	if p.questions == nil {
		p.questions = map[string]*parkedQuestion{}
	}
	p.questions[key] = question
	p.mu.Unlock()
	p.signal()

	defer p.pk.auth.Watch(p.origin.user, p.cancel)()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.questions, key)
	}()
	select {
	case answer := <-question.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-p.origin.ctx.Done():
		return nil, upstream.ErrNoChannel
	}
}
