package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReportOfARealRun(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"good": `func TestQuiet(t *testing.T) { t.Log("chatter") }
			func TestA(t *testing.T) { t.Log("chatter"); t.Skip("no data") }
			func TestB(t *testing.T) { defer t.Log("a script\nof two lines"); t.Skip("no data") }`,
		"wrong":   `func TestWrong(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Error("got 1, want 2") }) }`,
		"crashes": `func TestCrash(t *testing.T) { go panic("boom"); select {} }`,
		"broken":  `func TestBroken(t *testing.T) { nonsense() }`,
	}
	write := func(name, text string) {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module m\n")
	for name, tests := range files {
		write(name+"/a_test.go", "package p\nimport \"testing\"\n"+tests)
	}
	const skips = "\nSkipped: no data\n    good TestA\n    good TestB\n"

	var out strings.Builder
	if err := run(&out, []string{"-vet=off", "./good"}); err != nil || !strings.HasPrefix(out.String(), "ok ") ||
		!strings.HasSuffix(out.String(), skips+"\n1 passed, 2 skipped\n") || strings.Contains(out.String(), "chatter") {
		t.Errorf("a run that passes gave %v:\n%s", err, &out)
	}
	out.Reset()
	if run(&out, []string{"-vet=off", "./..."}) == nil {
		t.Error("a run that fails gave no error")
	}
	for _, want := range []string{skips, "got 1, want 2", "panic: boom", "undefined: nonsense", "    wrong TestWrong/sub\n", "    crashes TestCrash\n", "    m/broken\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
