package telemetry

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxText bounds an attribute that a client chooses.
const maxText = 128

// An Incoming is a tool call as maitre received it.
type Incoming struct {
	Server, Tool    string // empty if the tool is not on the menu
	Client, Profile string
	Began           time.Time
	ID              wire.Value
	Revision        wire.Revision
	Meta            wire.Value  // read only for its trace context
	Header          http.Header // likewise; nil off HTTP
	Stdio           bool
}

// An Outgoing is a tool call as maitre sends it on.
type Outgoing struct {
	Server string
	Tool   string // the server's own name for it
	Stdio  bool
}

// A Span is one side of a call, in the terms of OpenTelemetry's semantic conventions for MCP.
// The zero Span does nothing.
type Span struct {
	span trace.Span
	kind trace.SpanKind
}

// Receive starts the span of maitre as a server, under its caller's.
func (t *Tracer) Receive(ctx context.Context, call Incoming) (context.Context, Span) {
	if t == nil {
		return ctx, Span{}
	}
	ctx, links := extract(ctx, call.Meta, call.Header)
	id := string(call.ID)
	if call.ID.IsString() {
		id = call.ID.Text()
	}
	attributes := attributeList{}.
		with("jsonrpc.request.id", id).with("mcp.protocol.version", string(call.Revision)).
		with("maitre.server", call.Server).with("maitre.client", call.Client).with("maitre.profile", call.Profile)
	if call.Header != nil {
		attributes = attributes.overHTTP()
	} else if call.Stdio {
		attributes = attributes.with("network.transport", "pipe")
	}
	return t.start(ctx, call.Tool, trace.SpanKindServer, attributes, trace.WithLinks(links...), trace.WithTimestamp(call.Began))
}

// Send starts the span of maitre as a client, under the one that Receive put in ctx.
func (t *Tracer) Send(ctx context.Context, call Outgoing) (context.Context, Span) {
	if t == nil {
		return ctx, Span{}
	}
	attributes := attributeList{}.with("maitre.server", call.Server)
	if call.Stdio {
		attributes = attributes.with("network.transport", "pipe")
	} else {
		attributes = attributes.overHTTP()
	}
	return t.start(ctx, call.Tool, trace.SpanKindClient, attributes)
}

func (t *Tracer) start(ctx context.Context, tool string, kind trace.SpanKind, attributes attributeList, options ...trace.SpanStartOption) (context.Context, Span) {
	name := wire.ToolsCall
	if tool != "" {
		name += " " + bounded(tool)
	}
	attributes = attributes.with("mcp.method.name", wire.ToolsCall).with("gen_ai.operation.name", "execute_tool").with("gen_ai.tool.name", tool)
	ctx, span := t.tracer.Start(ctx, name, append(options, trace.WithSpanKind(kind), trace.WithAttributes(attributes...))...)
	return ctx, Span{span, kind}
}

// End ends the span. A failure gets no description, since servers quote arguments in theirs.
func (s Span) End(outcome Outcome) {
	if s.span == nil {
		return
	}
	attributes := attributeList{}.with("maitre.status", string(outcome.Status))
	class := outcome.Class
	if outcome.Code != 0 {
		class = strconv.Itoa(outcome.Code)
		// The conventions are not stable, and their versions differ in this name.
		attributes = attributes.with("rpc.response.status_code", class).with("rpc.status_code", class)
	}
	if outcome.Status == Failed && (s.kind != trace.SpanKindServer || !isCallersFault(outcome.Code)) {
		attributes = attributes.with("error.type", class)
		s.span.SetStatus(codes.Error, "")
	}
	s.span.SetAttributes(attributes...)
	s.span.End()
}

// isCallersFault lists the codes that the conventions do not hold against a server.
func isCallersFault(code int) bool {
	return slices.Contains([]int{wire.CodeParse, wire.CodeInvalidRequest, wire.CodeMethodNotFound, wire.CodeInvalidParams, wire.CodeResourceNotFound}, code)
}

type attributeList []attribute.KeyValue

// with leaves out an empty value.
func (l attributeList) with(key, value string) attributeList {
	if value == "" {
		return l
	}
	return append(l, attribute.String(key, bounded(value)))
}

func (l attributeList) overHTTP() attributeList {
	return l.with("network.transport", "tcp").with("network.protocol.name", "http")
}

func bounded(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…" // a copy, so a queued span does not keep the whole
	}
	return labelValue(text)
}
