package gateway

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/telemetry"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// Metrics starts counting calls, and returns the handler that serves the counts.
// droppedCalls says how many the call log has lost.
func (g *Gateway) Metrics(droppedCalls func() int64) http.Handler {
	metrics := telemetry.NewMetrics(func() telemetry.Health {
		health := telemetry.Health{Sessions: g.sessions.count(), OpenRequests: g.traffic.open.Load(), DroppedCalls: droppedCalls()}
		for _, status := range g.Statuses() {
			health.Servers = append(health.Servers, telemetry.ServerHealth{
				Name: status.Server, Up: status.State == upstream.Ready, Down: status.State == upstream.Down, Restarts: status.Restarts,
			})
		}
		return health
	})
	g.calls.observer.metrics.Store(metrics)
	return metrics
}

// An observer reports calls as metrics and traces.
type observer struct {
	metrics atomic.Pointer[telemetry.Metrics] // set by Gateway.Metrics
	tracer  *telemetry.Tracer
}

// observe counts a call, and gives it a span under its caller's. Its Tool may be nil.
func (o *observer) observe(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		metrics, tracer := o.metrics.Load(), o.tracer
		if metrics == nil && tracer == nil {
			return next(ctx, c)
		}
		var span telemetry.Span
		if tracer != nil {
			ctx, span = tracer.Receive(ctx, c.incoming())
		}
		result, err := next(ctx, c)
		outcome := outcomeOf(ctx, result, err)
		span.End(outcome)
		if metrics != nil {
			server, tool := telemetry.Unknown, telemetry.Unknown
			if c.Tool != nil {
				server, tool = c.Tool.Server, c.Tool.Name
			}
			metrics.Count(server, tool, outcome.Status, time.Since(c.began))
		}
		return result, err
	}
}

func (c *Call) incoming() telemetry.Incoming {
	r := c.request
	call := telemetry.Incoming{
		Client: r.peer.Info.Get("name").Text(), Profile: r.session.Profile,
		Began: c.began, ID: r.message.ID, Revision: r.peer.Revision, Meta: r.meta, Header: r.header, Stdio: r.session.kind == overStdio,
	}
	if c.Tool != nil {
		call.Server, call.Tool = c.Tool.Server, c.Tool.Name
	}
	return call
}

// traceRelay gives the server's share of a call a span, which relay names as the server's parent.
func (o *observer) traceRelay(next Handler) Handler {
	if o.tracer == nil {
		return next
	}
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		server := c.request.snapshot.Config.Server(c.Tool.Server)
		ctx, span := o.tracer.Send(ctx, telemetry.Outgoing{
			Server: c.Tool.Server, Tool: c.Tool.Original, Stdio: server != nil && server.URL == "",
		})
		result, err := next(ctx, c)
		span.End(outcomeOf(ctx, result, err))
		return result, err
	}
}

func outcomeOf(ctx context.Context, result wire.Value, err error) telemetry.Outcome {
	if ctx.Err() != nil {
		return telemetry.Outcome{Status: telemetry.Cancelled}
	}
	if _, unanswered := errors.AsType[*upstream.Failure](err); unanswered {
		return telemetry.Outcome{Status: telemetry.Failed, Class: telemetry.NoAnswer}
	}
	if err != nil {
		return telemetry.Outcome{Status: telemetry.Failed, Code: wire.CodeOf(err), Class: telemetry.OtherError}
	}
	// One pass, since a result may be large.
	for member := range result.Members() {
		switch {
		case member.Key.Is("isError") && member.Value.IsTrue():
			return telemetry.Outcome{Status: telemetry.Failed, Class: telemetry.ToolError}
		case member.Key.Is("resultType") && member.Value.Is(bridge.InputRequired):
			return telemetry.Outcome{Status: telemetry.Unfinished}
		}
	}
	return telemetry.Outcome{Status: telemetry.OK}
}
