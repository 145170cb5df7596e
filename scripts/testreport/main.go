// Testreport runs "go test" with its arguments, and ends with what was skipped and
// what failed. Like go test without -v, it shows the output only of tests that fail.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

func main() {
	err := run(os.Stdout, os.Args[1:])
	if _, failed := errors.AsType[*exec.ExitError](err); err != nil && !failed {
		fmt.Fprintln(os.Stderr, "testreport:", err)
	}
	if err != nil {
		os.Exit(1)
	}
}

func run(out io.Writer, args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r := &report{out: out, running: map[test][]string{}, skipped: map[string][]string{}}
	r.read(events)
	err = cmd.Wait()
	r.summarize()
	return err
}
