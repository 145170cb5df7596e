package telemetry

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// The parentheses keep these labels apart from any name on a menu.
const (
	// Unknown stands for the server and the name of a tool that is not on the menu.
	Unknown = "(unknown)"
	// overflow stands for the tools that are first called once there are maxSeries.
	overflow = "(other)"
)

// maxSeries bounds the sets of labels, since a server may invent tools for as long as it runs.
const maxSeries = 5000

// Metrics counts calls, and serves the counts with the gateway's health.
type Metrics struct {
	http.Handler
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec

	mu     sync.RWMutex
	series map[labels]series
}

type labels struct {
	server, tool string
	status       Status
}

type series struct {
	calls    prometheus.Counter
	duration prometheus.Observer
}

// NewMetrics makes a registry of its own. Each scrape calls health once.
func NewMetrics(health func() Health) *Metrics {
	names := []string{"server", "tool", "status"}
	m := &Metrics{
		series: map[labels]series{},
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "maitre_tool_calls_total", Help: "Tool calls that have ended.",
		}, names),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "maitre_tool_call_duration_seconds", Help: "How long tool calls took.",
			Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300},
		}, names),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.calls, m.durations, healthCollector(health),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return m
}

// Count records a call, unless it is Unfinished.
func (m *Metrics) Count(server, tool string, status Status, took time.Duration) {
	if status == Unfinished {
		return
	}
	key := labels{server, tool, status}
	m.mu.RLock()
	s, known := m.series[key]
	m.mu.RUnlock()
	if !known {
		s = m.add(key)
	}
	s.calls.Inc()
	s.duration.Observe(took.Seconds())
}

func (m *Metrics) add(key labels) series {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.series[key]; !known && len(m.series) >= maxSeries && key.tool != Unknown {
		key.tool = overflow
	}
	values := []string{labelValue(key.server), labelValue(key.tool), string(key.status)}
	s := series{m.calls.WithLabelValues(values...), m.durations.WithLabelValues(values...)}
	m.series[key] = s
	return s
}
