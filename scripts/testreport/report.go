package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A test with no name stands for its package.
type test struct{ Package, Test string }

func (t test) String() string { return strings.TrimSpace(path.Base(t.Package) + " " + t.Test) }

// An event is a line of "go test -json"; see "go doc test2json".
type event struct {
	test
	Action, Output string
}

type report struct {
	out     io.Writer
	running map[test][]string   // what each has printed
	skipped map[string][]string // tests, by reason
	failed  []string
	passed  int
}

func (r *report) read(events io.Reader) {
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) == nil {
			r.take(e)
		} else {
			fmt.Fprintf(r.out, "%s", line)
		}
		if err != nil {
			return
		}
	}
}

func (r *report) take(e event) {
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			r.running[e.test] = append(r.running[e.test], e.Output)
		}
	case "pass", "skip", "fail":
		if e.Test == "" {
			r.endPackage(e)
		} else {
			r.endTest(e)
		}
	}
}

func (r *report) endTest(e event) {
	output := strings.Join(r.running[e.test], "")
	delete(r.running, e.test)
	switch e.Action {
	case "pass":
		r.passed++
	case "skip":
		why := reason(output)
		r.skipped[why] = append(r.skipped[why], e.String())
	case "fail":
		r.failed = append(r.failed, e.String())
		fmt.Fprintf(r.out, "=== FAIL: %s\n%s", e.test, output)
	}
}

func (r *report) endPackage(e event) {
	output := r.running[e.test]
	delete(r.running, e.test)
	switch e.Action {
	case "pass":
		output = output[max(len(output)-1, 0):] // the line with "ok"
	case "skip":
		output = nil // it has no tests
	case "fail":
		// A crash or a time-out is printed under a test that never ends.
		for _, t := range slices.SortedFunc(maps.Keys(r.running), func(a, b test) int { return cmp.Compare(a.Test, b.Test) }) {
			if t.Package == e.Package {
				r.endTest(event{test: t, Action: "fail"})
			}
		}
		r.failed = append(r.failed, e.Package)
	}
	fmt.Fprint(r.out, strings.Join(output, ""))
}

// logEntry matches what one t.Log or t.Skip prints: its first line, and the others.
var logEntry = regexp.MustCompile(`(?m)^    \S+\.go:\d+: (.*)\n((?:        .*\n)*)`)

// reason takes the last message of one line: testscript logs its whole script after the skip.
func reason(output string) string {
	why := ""
	for _, entry := range logEntry.FindAllStringSubmatch(output, -1) {
		if entry[1] != "" && (entry[2] == "" || why == "") {
			why = entry[1]
		}
	}
	return cmp.Or(why, "no reason was given")
}

func (r *report) summarize() {
	const mostNames = 5
	skipped := 0
	for _, why := range slices.Sorted(maps.Keys(r.skipped)) {
		names := slices.Sorted(slices.Values(r.skipped[why]))
		if skipped += len(names); len(names) > mostNames {
			names = append(names[:mostNames-1], fmt.Sprintf("and %d more", len(names)-mostNames+1))
		}
		fmt.Fprintf(r.out, "\nSkipped: %s\n    %s\n", why, strings.Join(names, "\n    "))
	}
	if len(r.failed) > 0 {
		fmt.Fprintf(r.out, "\nFailed:\n    %s\n", strings.Join(r.failed, "\n    "))
	}
	fmt.Fprintf(r.out, "\n%d passed, %d skipped\n", r.passed, skipped)
}
