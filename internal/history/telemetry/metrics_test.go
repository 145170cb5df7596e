package telemetry

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestInventedToolsShareALabel(t *testing.T) {
	m := NewMetrics(func() Health { return Health{DroppedCalls: 7, Servers: []ServerHealth{{Name: "a\"\n\xff"}}} })
	for i := range maxSeries + 50 {
		m.Count("s", "tool-"+strconv.Itoa(i), OK, time.Millisecond)
	}
	m.Count("s", "tool-0", OK, time.Millisecond)
	m.Count(Unknown, Unknown, Failed, time.Millisecond)

	response := httptest.NewRecorder()
	m.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	page := response.Body.String()
	for _, line := range []string{
		`maitre_tool_calls_total{server="s",status="ok",tool="(other)"} 50`,
		`maitre_tool_calls_total{server="s",status="ok",tool="tool-0"} 2`,
		`maitre_tool_calls_total{server="(unknown)",status="error",tool="(unknown)"} 1`,
		`maitre_server_up{server="a\"\n` + "\uFFFD" + `"} 0`,
		"maitre_log_dropped_calls_total 7",
	} {
		if !strings.Contains(page, line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
	if got := strings.Count(page, "\nmaitre_tool_calls_total"); got != maxSeries+2 {
		t.Errorf("%d series, want %d", got, maxSeries+2)
	}
}

func BenchmarkCount(b *testing.B) {
	m := NewMetrics(func() Health { return Health{} })
	b.ReportAllocs()
	for b.Loop() {
		m.Count("notes", "notes-read_file", OK, time.Millisecond)
	}
}
