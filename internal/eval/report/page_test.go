package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/eval"
)

// The first release stored no kinds of failure, no magnets and no word of its shuffling.
func TestAReportOfTheFirstReleaseShows(t *testing.T) {
	const score = `"accuracy": 0.5, "interval": [0.2, 0.8], "by_run": [0.5], "answered": 2`
	for stored, c := range map[string]struct {
		report eval.Report
		want   string
	}{
		`{"runs": 1, "cases": 2, ` + score + `, "confusions": [{"expected": "mail", "picked": "clock", "count": 1}]}`: {new(eval.ToolsReport), "clock"},
		`{"runs": 1, "rows": 2, "bias_gap": 0.25, "conditions": {"all_replaced": {` + score + `}}}`:                   {new(eval.BiasReport), "Bias gap: +25.0"},
	} {
		if err := json.Unmarshal([]byte(stored), c.report); err != nil {
			t.Fatal(err)
		}
		_, page, _ := strings.Cut(string(HTML(c.report)), "<main>")
		for _, want := range []string{c.want, "50.0%", "tools shuffled"} {
			if !strings.Contains(page, want) {
				t.Errorf("no %q in %s", want, page)
			}
		}
		if strings.Contains(page, "Failures by kind") {
			t.Errorf("kinds of failure that were never counted show in %s", page)
		}
	}
}
