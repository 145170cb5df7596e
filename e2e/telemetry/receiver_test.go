package telemetry_test

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A receiver is the HTTP end of an OTLP collector.
type receiver struct {
	endpoint string // the variable that points maitre at it

	mu     sync.Mutex
	header http.Header // of the last export
	bodies string
	spans  []span
}

type span struct {
	name, trace, id, parent string
	kind                    tracepb.Span_SpanKind
	failed                  bool
	links                   []string
	attributes              map[string]string // its resource's too
}

const (
	asServer = tracepb.Span_SPAN_KIND_SERVER
	asClient = tracepb.Span_SPAN_KIND_CLIENT
)

func collector(t *testing.T, handler http.HandlerFunc) (endpoint string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.endpoint = collector(t, func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.header, r.bodies = request.Header, r.bodies+string(body)
		if request.Header.Get("Content-Type") == "application/json" {
			return
		}
		var data tracepb.TracesData // on the wire, the same as an export request
		if err := proto.Unmarshal(body, &data); err != nil || request.URL.Path != "/v1/traces" {
			t.Errorf("export to %s: %v", request.URL.Path, err)
		}
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, s := range scope.Spans {
					r.spans = append(r.spans, flatten(s, resource.Resource.Attributes))
				}
			}
		}
	})
	return r
}

func flatten(s *tracepb.Span, resource []*commonpb.KeyValue) span {
	flat := span{
		name: s.Name, trace: hex.EncodeToString(s.TraceId), id: hex.EncodeToString(s.SpanId), parent: hex.EncodeToString(s.ParentSpanId),
		kind: s.Kind, failed: s.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR, attributes: map[string]string{},
	}
	for _, attribute := range slices.Concat(resource, s.Attributes) {
		flat.attributes[attribute.Key] = attribute.Value.GetStringValue()
	}
	for _, link := range s.Links {
		flat.links = append(flat.links, hex.EncodeToString(link.SpanId))
	}
	return flat
}

func (r *receiver) received() (header http.Header, bodies string, spans []span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.header, r.bodies, r.spans
}

// one returns the only span of that name and kind, having checked its attributes, given as key=value.
func (r *receiver) one(t *testing.T, name string, kind tracepb.Span_SpanKind, attributes ...string) span {
	t.Helper()
	_, _, all := r.received()
	found := slices.DeleteFunc(slices.Clone(all), func(s span) bool { return s.name != name || s.kind != kind })
	if len(found) != 1 {
		t.Fatalf("want one %v %q among %+v", kind, name, all)
	}
	for _, attribute := range attributes {
		if key, want, _ := strings.Cut(attribute, "="); found[0].attributes[key] != want {
			t.Errorf("%v %q: %s is %q, want %q", kind, name, key, found[0].attributes[key], want)
		}
	}
	return found[0]
}
