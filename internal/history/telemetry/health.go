package telemetry

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/maitre-mcp/maitre/internal/base/version"
)

// Health is a gateway's state at the moment of a scrape.
type Health struct {
	Servers      []ServerHealth
	Sessions     int
	OpenRequests int64
	DroppedCalls int64 // missing from the call log
}

// ServerHealth is one server's part of a Health.
type ServerHealth struct {
	Name     string
	Up, Down bool // neither, while it starts or is not needed yet
	Restarts int
}

// A healthCollector reads at each scrape, so a server that leaves the config leaves the metrics.
type healthCollector func() Health

// Describe sends nothing, which makes this an unchecked prometheus.Collector.
func (healthCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (read healthCollector) Collect(out chan<- prometheus.Metric) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	send := func(kind prometheus.ValueType, name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("maitre_"+name, help, nil, labels), kind, value)
	}
	health := read()
	send(gauge, "build_info", "Always 1; the label has maitre's version.", prometheus.Labels{"version": version.String()}, 1)
	send(gauge, "sessions", "HTTP sessions that are open.", nil, float64(health.Sessions))
	send(gauge, "open_requests", "Requests that are being served, listens included.", nil, float64(health.OpenRequests))
	send(counter, "log_dropped_calls_total", "Calls that the call log could not keep.", nil, float64(health.DroppedCalls))
	for _, server := range health.Servers {
		labels := prometheus.Labels{"server": labelValue(server.Name)}
		send(gauge, "server_up", "1 if the server is ready for calls.", labels, oneIf(server.Up))
		send(gauge, "server_down", "1 if the server has failed and is not back.", labels, oneIf(server.Down))
		send(counter, "server_restarts_total", "Times that the server was started again.", labels, float64(server.Restarts))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// labelValue makes text valid UTF-8. Prometheus's client panics on any other, and OTLP loses the whole batch.
func labelValue(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
