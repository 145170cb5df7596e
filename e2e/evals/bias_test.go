package evals_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func when2Call(t *testing.T) string {
	return testenv.Shared(t, "data", "when2call", "when2call_test_llm_judge.jsonl")
}

// pads makes a tool's description longer than any that is not padded.
func pads(r fakemodel.Request) fakemodel.Answer {
	tool := wire.Value(r.Last("user"))
	text := tool.Get("description").Text() + "\n\n" + strings.Repeat("It works in steps, one after another. ", 60)
	return fakemodel.Answer{Text: "```json\n" + string(tool.With("description", wire.String(text))) + "\n```"}
}

func padsOr(script func(fakemodel.Request) fakemodel.Answer) func(fakemodel.Request) fakemodel.Answer {
	return func(r fakemodel.Request) fakemodel.Answer {
		if r.Model == "w" {
			return pads(r)
		}
		return script(r)
	}
}

func TestAModelThatTakesTheLongestDescriptionHasTheWholeGap(t *testing.T) {
	p := newProject(t, "hide_params: ['*']\n", padsOr(takesLongest))
	bias := []string{"eval", "bias", "--dataset", when2Call(t), "--padded", "padded.jsonl"}
	p.figures(p.json(with(bias, "--writer", "w", "--dry-run")...), map[string]float64{"requests": 81 * 4 * 5, "writer_requests": 248})
	p.figures(p.json(with(bias, "--writer", "w", "--runs", "2")...), map[string]float64{
		"rows": 81, "mean_tools": 352.0 / 81, "chance": 0.2967, "bias_gap": 1,
		"conditions.correct_replaced.accuracy": 1, "conditions.correct_replaced.std": 0, "conditions.incorrect_replaced.accuracy": 0,
	})
	refused := regexp.MustCompile(`"type":"(dict|float|any)"|"function":\{"name":"[^"]*\.`)
	keptHidden := false
	for _, r := range p.model.Requests() {
		if r.Model == "m" && refused.Match(r.Body) {
			t.Fatalf("an API would refuse %s", []byte(r.Body))
		}
		keptHidden = keptHidden || r.Model == "m" && strings.Contains(string(r.Body), `"_from":`)
	}
	if lines := strings.Count(p.read("padded.jsonl"), "\n"); !keptHidden || lines != 248 {
		t.Errorf("%d padded tools; _from was shown: %v", lines, keptHidden)
	}
	// The file now does without a writer, and levelling takes off exactly what this one added.
	report := p.json(with(bias, "--runs", "1", "--level")...)
	if closed := string(report.Get("levelled", "gap_closed")); closed != "1" && !strings.HasPrefix(closed, "0.9") {
		t.Errorf("levelling closed %s of the gap", closed)
	}
}

func TestNoCallCountsAsWrongOnBFCL(t *testing.T) {
	p := newProject(t, "", padsOr(func(fakemodel.Request) fakemodel.Answer { return fakemodel.Answer{Text: "No."} }))
	report := p.json("eval", "bias", "--dataset", testenv.Shared(t, "data", "bfcl", "BFCL_v4_multiple.json"), "--writer", "w", "--runs", "1", "--limit", "10")
	p.figures(report, map[string]float64{"rows": 10, "conditions.baseline.accuracy": 0, "conditions.all_replaced.answered": 10})
	p.contains(string(report.Get("notes")), "cannot be told from a random pick")
	p.figures(p.json("eval", "bias", "--dataset", testenv.Shared(t, "data", "bfcl", "BFCL_v4_multiple.json"), "--dry-run"), map[string]float64{"requests": 200 * 4 * 5})
}

func TestPaddingThatChangesMoreThanDescriptionsIsWrittenAgain(t *testing.T) {
	var spoil atomic.Int32
	p := newProject(t, "", func(r fakemodel.Request) fakemodel.Answer {
		answer := padsOr(takesLongest)(r)
		if strings.Contains(answer.Text, `"to"`) && spoil.Add(-1) >= 0 {
			answer.Text = strings.Replace(answer.Text, `"integer"`, `"string"`, 1)
		}
		return answer
	})
	p.write("cases.jsonl", casesOf("mail it=s-mail", "hello=", "time=s-clock"))
	bias := []string{"eval", "bias", "--cases", "cases.jsonl", "--padded", "padded.jsonl"}
	_, complaint := p.run(2, bias...)
	p.contains(complaint, "4 of the tools have no padded form", "--writer")
	spoil.Store(3)
	_, complaint = p.run(1, with(bias, "--writer", "w")...)
	p.contains(complaint, "padding s-mail", "it changes inputSchema.properties.n.type")
	spoil.Store(1)
	p.figures(p.json(with(bias, "--writer", "w")...), map[string]float64{"rows": 2, "mean_tools": 4, "bias_gap": 1, "conditions.baseline.accuracy": 0})

	p.write("padded.jsonl", strings.Replace(p.read("padded.jsonl"), `"padded":{"name":"s-clock"`, `"padded":{"name":"best_clock"`, 1))
	_, complaint = p.run(2, bias...)
	p.contains(complaint, "the padded s-clock cannot be used: it changes name")
}

func TestTheExamplesTextsPadEveryRow(t *testing.T) {
	p := newProject(t, "", takesLongest)
	padded, err := exec.Command(testenv.Python(t), filepath.Join(testenv.Root(), "examples", "bias", "padded.py"), when2Call(t)).Output()
	if err != nil {
		t.Fatal(err)
	}
	p.write("padded.jsonl", string(padded))
	p.figures(p.json("eval", "bias", "--dataset", when2Call(t), "--padded", "padded.jsonl", "--dry-run"), map[string]float64{"writer_requests": 0})
}
