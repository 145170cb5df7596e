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
type healthCollector struct {
	read func() Health

	build, up, down, restarts, sessions, open, dropped *prometheus.Desc
}

func newHealthCollector(read func() Health) *healthCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("maitre_"+name, help, labels, nil)
	}
	return &healthCollector{
		read:     read,
		build:    describe("build_info", "Always 1; the label has maitre's version.", "version"),
		up:       describe("server_up", "1 if the server is ready for calls.", "server"),
		down:     describe("server_down", "1 if the server has failed and is not back.", "server"),
		restarts: describe("server_restarts_total", "Times that the server was started again.", "server"),
		sessions: describe("sessions", "HTTP sessions that are open."),
		open:     describe("open_requests", "Requests that are being served, listens included."),
		dropped:  describe("log_dropped_calls_total", "Calls that the call log could not keep."),
	}
}

// Describe implements prometheus.Collector.
func (c *healthCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.build, c.up, c.down, c.restarts, c.sessions, c.open, c.dropped} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *healthCollector) Collect(out chan<- prometheus.Metric) {
	health := c.read()
	out <- prometheus.MustNewConstMetric(c.build, prometheus.GaugeValue, 1, version.String())
	out <- prometheus.MustNewConstMetric(c.sessions, prometheus.GaugeValue, float64(health.Sessions))
	out <- prometheus.MustNewConstMetric(c.open, prometheus.GaugeValue, float64(health.OpenRequests))
	out <- prometheus.MustNewConstMetric(c.dropped, prometheus.CounterValue, float64(health.DroppedCalls))
	for _, server := range health.Servers {
		name := labelValue(server.Name)
		out <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, oneIf(server.Up), name)
		out <- prometheus.MustNewConstMetric(c.down, prometheus.GaugeValue, oneIf(server.Down), name)
		out <- prometheus.MustNewConstMetric(c.restarts, prometheus.CounterValue, float64(server.Restarts), name)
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
