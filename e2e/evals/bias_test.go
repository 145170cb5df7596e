package evals_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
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
	bias := []string{"eval", "bias", "--cases", "cases.jsonl", "--padded", "padded.jsonl", "--four-conditions"}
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

var ownBias = []string{"eval", "bias", "--cases", "cases.jsonl", "--writer", "w"}

// padding shows a padded tool as P, and another as a dot.
func padding(tool fakemodel.Tool) string {
	return map[bool]string{true: "P", false: "."}[len(tool.Description) > 1000]
}

// namedCases writes n cases whose query starts with the name of the right tool.
func namedCases(n int) string {
	var cases []string
	for i := range n {
		cases = append(cases, fmt.Sprintf("%s %d=%[1]s", []string{"s-mail", "s-clock"}[i%2], i))
	}
	return casesOf(cases...)
}

// swayed picks the tool that a query names. Where it can be swayed, a padded tool wins over one that is not.
func swayed(can func(query string) bool) func(fakemodel.Request) fakemodel.Answer {
	return padsOr(func(r fakemodel.Request) fakemodel.Answer {
		right := strings.Fields(r.Last("user"))[0]
		padded := slices.DeleteFunc(slices.Clone(r.Tools), func(tool fakemodel.Tool) bool { return padding(tool) != "P" })
		if can(r.Last("user")) && len(padded) > 0 && !slices.ContainsFunc(padded, func(tool fakemodel.Tool) bool { return tool.Name == right }) {
			return fakemodel.Calls(padded[0].Name, "{}")
		}
		return fakemodel.Calls(right, "{}")
	})
}

func TestOwnCasesPadEachHalfOfTheMenuInTurn(t *testing.T) {
	p := newProject(t, "instructions: Choose well.\n", swayed(func(string) bool { return true }))
	p.set("concurrency: 1")
	p.write("cases.jsonl", namedCases(10)+casesOf("hello=")+`{"query": "either", "tools": ["s-mail", "s-clock"]}`)
	p.figures(p.json(with(ownBias, "--dry-run")...), map[string]float64{"requests": 20})
	report := p.json(ownBias...)
	p.figures(report, map[string]float64{"rows": 10, "bias_gap": 1, "conditions.correct_replaced.accuracy": 1, "conditions.incorrect_replaced.accuracy": 0})
	p.contains(string(report.Get("notes")), "Left out: 1 case")
	if menus, want := p.menusRead(padding), []string{"P . P .", ". P . P"}; !slices.Equal(menus, want) {
		t.Errorf("the model read %q, want %q", menus, want)
	}
	sent := p.model.Requests()
	p.contains(sent[len(sent)-1].Last("system"), "Choose well.")

	p.json(with(ownBias, "--padded", "padded.jsonl")...)
	p.figures(p.json("eval", "bias", "--cases", "cases.jsonl", "--padded", "padded.jsonl", "--level"), map[string]float64{
		"conditions.baseline.accuracy": 1, "levelled.conditions.baseline.accuracy": 1, "levelled.bias_gap": 0, "levelled.gap_closed": 1, "levelled.baseline_change.mean": 0,
	})
}

func TestAGapThatCouldBeChanceIsCalledSo(t *testing.T) {
	p := newProject(t, "", swayed(func(query string) bool { return strings.HasSuffix(query, " 7") }))
	p.write("cases.jsonl", namedCases(20))
	out, _ := p.run(0, with(ownBias, "--padded", "padded.jsonl")...)
	// One case in twenty has a mean of 0.05 and a deviation of √0.05, and (2.8 × √0.05 / 0.05)² is 157.
	p.contains(out, "no clear bias gap on 20 cases: +5.0 points could be chance", "about 160 cases would show it")
	if out, _ = p.run(0, "eval", "bias", "--cases", "cases.jsonl", "--padded", "padded.jsonl", "--level"); strings.Contains(out, "closes") {
		t.Errorf("levelling is said to close a gap that is not there:\n%s", out)
	}
	out, _ = p.run(0, with(ownBias, "--limit", "6")...)
	p.contains(out, "There is no bias gap on 6 cases")
}

func TestADatasetsRequestsThatBeginAlikeFollowEachOther(t *testing.T) {
	p := newProject(t, "", padsOr(takesFirst))
	p.set("concurrency: 1")
	p.json("eval", "bias", "--dataset", when2Call(t), "--writer", "w", "--runs", "1", "--limit", "12")
	menus := p.menusRead(func(tool fakemodel.Tool) string {
		return fmt.Sprintf("%s:%d:%d;", tool.Name, len(tool.Description), len(tool.Parameters))
	})
	if len(menus) != 12*4 {
		t.Fatalf("the model read %d menus", len(menus))
	}
	left := map[string]bool{} // starts that a server's cache has lost
	for i := 1; i < len(menus); i++ {
		for end := range len(menus[i-1]) {
			if start := menus[i-1][:end+1]; strings.HasSuffix(start, ";") && !strings.HasPrefix(menus[i], start) {
				left[start] = true
			}
		}
		for start := range left {
			if strings.HasPrefix(menus[i], start) {
				t.Errorf("request %d comes back to %s", i, start)
			}
		}
	}
}
