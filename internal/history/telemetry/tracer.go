package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr/funcr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/maitre-mcp/maitre/internal/base/version"
)

const (
	// flushLimit is the longest that a collector can hold up an exit.
	flushLimit = 2 * time.Second
	// quietFor is the pause between two reports of a collector's failures.
	quietFor = time.Minute
)

// A Tracer makes spans and sends them in batches, off the calls' path. When the
// collector falls behind, spans are dropped. A nil Tracer does nothing.
type Tracer struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	warn     func(string)

	mu         sync.Mutex
	lastReport time.Time
}

// NewTracer follows the OTEL_* variables, and returns nil unless they ask for
// traces. A setting that it cannot follow is a warning, never a reason not to serve.
func NewTracer(logger *slog.Logger) *Tracer {
	if !wantsTraces(func(text string) { logger.Warn("traces: " + text) }) {
		return nil
	}
	redactor := headerRedactor()
	t := &Tracer{warn: func(text string) { logger.Warn("traces: " + redactor.Text(text)) }}
	// The SDK reports only through these two globals.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(t.report))
	otel.SetLogger(funcr.New(func(_, text string) { t.warn("check the OTEL_* variables: " + text) }, funcr.Options{}))

	var options []otlptracehttp.Option
	if usesDefaultEndpoint() {
		options = append(options, otlptracehttp.WithInsecure()) // the SDK's default is https, the specification's http
	}
	exporter, err := otlptracehttp.New(context.Background(), options...)
	if err != nil {
		t.warn("none are sent; check the OTEL_EXPORTER_OTLP_* variables: " + err.Error())
		return nil
	}
	// Later options win. The provider reports a malformed variable itself, and keeps the rest.
	identity, _ := resource.New(context.Background(), resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "maitre"), attribute.String("service.version", version.String())),
		resource.WithFromEnv())
	t.provider = sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(identity))
	t.tracer = t.provider.Tracer("github.com/maitre-mcp/maitre", trace.WithInstrumentationVersion(version.String()))
	return t
}

func (t *Tracer) report(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lastReport.IsZero() || time.Since(t.lastReport) >= quietFor {
		t.lastReport = time.Now()
		t.warn(err.Error())
	}
}

// Close sends the spans that are left, or gives up after flushLimit.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
	defer cancel()
	if err := t.provider.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
		name, _ := otlpSetting("ENDPOINT")
		t.warn(fmt.Sprintf("the last spans are lost, since the collector did not take them within %v; check %s", flushLimit, name))
	} else if err != nil {
		t.warn(err.Error())
	}
}
