package telemetry_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestMain(m *testing.M) {
	fixture.Main()
	os.Exit(m.Run())
}

func metricsURL(maitre *testenv.Server) string {
	return strings.TrimSuffix(maitre.URL, "/mcp") + "/metrics"
}

// awaitMetrics returns the page once it has each of the lines.
func awaitMetrics(t *testing.T, maitre *testenv.Server, lines ...string) (page string) {
	t.Helper()
	for _, line := range lines {
		maitre.Await(t, "export "+line, func() bool {
			_, page = get(t, metricsURL(maitre), "")
			return slices.Contains(strings.Split(page, "\n"), line)
		})
	}
	return page
}

func TestCallsAreCountedByServerToolAndStatus(t *testing.T) {
	t.Parallel()
	r := newRig(t, rpc.Nov2025, "  missing: {command: ./no-such-program}\n")
	maitre := r.serve()
	client := r.connect(maitre, rpc.Nov2025, nil)
	for _, tool := range []string{"s-echo", "s-echo", "s-fails", "s-breaks", "invented-1", "invented-2"} {
		client.Request("tools/call", params(tool, ""))
	}
	client.Request("tools/call", `{"name":7}`)
	hanging := client.Start("tools/call", params("s-hangs", ""))
	awaitMetrics(t, maitre, "maitre_open_requests 1")
	hanging.Cancel()

	page := awaitMetrics(t, maitre,
		`maitre_tool_calls_total{server="s",status="ok",tool="s-echo"} 2`,
		`maitre_tool_calls_total{server="s",status="error",tool="s-fails"} 1`,
		`maitre_tool_calls_total{server="s",status="error",tool="s-breaks"} 1`,
		`maitre_tool_calls_total{server="s",status="cancelled",tool="s-hangs"} 1`,
		`maitre_tool_calls_total{server="(unknown)",status="error",tool="(unknown)"} 3`,
		`maitre_tool_call_duration_seconds_count{server="s",status="ok",tool="s-echo"} 2`,
		`maitre_server_up{server="s"} 1`, `maitre_server_down{server="s"} 0`,
		`maitre_server_up{server="missing"} 0`, `maitre_server_down{server="missing"} 1`,
		"maitre_sessions 1", "maitre_open_requests 0", "maitre_log_dropped_calls_total 0")
	if strings.Contains(page, "invented") || strings.Contains(page, private) {
		t.Errorf("a client's text is in the metrics:\n%s", page)
	}
}

func TestRestartsAreCounted(t *testing.T) {
	t.Parallel()
	var command []rpc.JSON
	for _, word := range fixture.New(rpc.Nov2025).Tool("exits", func(r *fixture.Request) { r.Session.Exit(1) }).Command(t) {
		command = append(command, rpc.Quote(word))
	}
	r := newRig(t, rpc.Nov2025, fmt.Sprintf("  frail: {command: %s, args: %s}\n", command[0], rpc.Array(command[1:]...)))
	maitre := r.serve()
	client := r.connect(maitre, rpc.Nov2025, nil)
	client.CallTool("frail-exits", "{}")
	client.CallTool("frail-echo", "{}")
	awaitMetrics(t, maitre, `maitre_server_restarts_total{server="frail"} 1`, `maitre_server_restarts_total{server="s"} 0`,
		`maitre_tool_calls_total{server="frail",status="error",tool="frail-exits"} 1`)
}

func TestCallsThatTheLogLosesAreCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t, rpc.Nov2025, "", "MAITRE_DATA_DIR="+testenv.WriteFile(t, "not-a-folder", ""))
	maitre := r.serve()
	r.connect(maitre, rpc.Nov2025, nil).CallTool("s-echo", "{}")
	awaitMetrics(t, maitre, "maitre_log_dropped_calls_total 1", `maitre_tool_calls_total{server="s",status="ok",tool="s-echo"} 1`)
}

func TestACallWithAQuestionIsCountedOnce(t *testing.T) {
	t.Parallel()
	// A modern server's question ends a round; a legacy server's call waits in maitre.
	for _, revision := range []string{rpc.Modern, rpc.Nov2025} {
		t.Run(revision, func(t *testing.T) {
			r := newRig(t, revision, "")
			maitre := r.serve()
			client := r.connect(maitre, rpc.Modern, nil)
			if reply := client.CallTool("s-asks", "{}"); !strings.Contains(reply.Text(), "accept") || !client.Mentions("input_required") {
				t.Fatalf("the call had no question: %v", reply)
			}
			page := awaitMetrics(t, maitre, `maitre_tool_calls_total{server="s",status="ok",tool="s-asks"} 1`)
			if strings.Count(page, "\nmaitre_tool_calls_total") != 1 {
				t.Errorf("a round was counted:\n%s", page)
			}
		})
	}
}

func TestMetricsNeedAnAllowedHost(t *testing.T) {
	t.Parallel()
	maitre := newRig(t, rpc.Nov2025, "http: {allowed_hosts: [maitre]}\n").serve()
	for host, want := range map[string]int{"localhost": http.StatusOK, "maitre:8080": http.StatusOK, "other.example": http.StatusForbidden} {
		if status, body := get(t, metricsURL(maitre), host); status != want {
			t.Errorf("Host %s: status %d, want %d: %s", host, status, want, body)
		}
	}
}

func TestPrometheusScrapes(t *testing.T) {
	t.Parallel()
	program := testenv.Prometheus(t)
	r := newRig(t, rpc.Nov2025, "")
	maitre := r.serve()
	client := r.connect(maitre, rpc.Nov2025, nil)
	for _, tool := range []string{"s-echo", "s-echo", "s-echo", "s-fails"} {
		client.CallTool(tool, "{}")
	}

	target, _ := url.Parse(maitre.URL)
	config := fmt.Sprintf("scrape_configs: [{job_name: maitre, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", target.Host)
	address := freeAddress(t)
	prometheus := testenv.Launch(t, exec.Command(program, "--config.file", testenv.WriteFile(t, "prometheus.yml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", address))
	prometheus.Await(t, "listen", func() bool { return strings.Contains(prometheus.Stderr(), "ready to receive web requests") })
	for query, want := range map[string]string{
		`up{job="maitre"}`: "1",
		`maitre_tool_calls_total{server="s",tool="s-echo",status="ok"}`:                 "3",
		`sum(maitre_tool_calls_total{status="error"}) / sum(maitre_tool_calls_total)`:   "0.25",
		`count(histogram_quantile(0.95, maitre_tool_call_duration_seconds_bucket) > 0)`: "2",
	} {
		var got string
		prometheus.Await(t, "answer "+query, func() bool {
			_, body := get(t, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query), "")
			got = rpc.JSON(body).Get("data", "result", "0", "value", "1").Text()
			return got != ""
		})
		if got != want {
			t.Errorf("%s = %s, want %s", query, got, want)
		}
	}
}

// freeAddress is for a program that does not say which port it got.
func freeAddress(t *testing.T) string { return "127.0.0.1:" + strconv.Itoa(testenv.FreePort(t)) }
