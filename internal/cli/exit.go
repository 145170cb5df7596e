package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// Exit statuses.
const (
	statusOK      = 0
	statusFailure = 1 // a failure, or findings
	statusUsage   = 2 // wrong usage, or a bad config
)

// An exitError ends a command with a status and, if it has one, a message.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

// errReported is a failure that the command's own output has explained.
var errReported = &exitError{status: statusFailure}

// usagef reports flags or arguments that cannot be acted on.
func usagef(format string, args ...any) error {
	return &exitError{statusUsage, "maitre: " + fmt.Sprintf(format, args...)}
}

// asUsage is usagef for an error, which may be nil.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return usagef("%v", err)
}

// badConfig reports a config's faults with no prefix, since each starts with
// the file and line that editors look for.
func badConfig(err error) error {
	return &exitError{statusUsage, err.Error()}
}

// asFailure gives a status to the error of a command that has run.
func asFailure(err error) error {
	var exit *exitError
	switch {
	case err == nil, errors.As(err, &exit):
		return err
	case errors.Is(err, syscall.EPIPE): // the reader has seen enough, as head does
		return errReported
	case errors.Is(err, context.Canceled):
		return &exitError{statusFailure, "maitre: interrupted"}
	}
	return &exitError{statusFailure, "maitre: " + err.Error()}
}

// exitStatus prints how cmd ended and returns the exit status.
func exitStatus(stderr io.Writer, cmd *cobra.Command, err error) int {
	if err == nil {
		return statusOK
	}
	var exit *exitError
	if !errors.As(err, &exit) { // cobra refused the command line
		exit = &exitError{statusUsage, fmt.Sprintf("maitre: %s\nRun \"%s --help\" for usage.",
			strings.TrimSpace(err.Error()), cmd.CommandPath())}
	}
	if exit.message != "" {
		_, _ = fmt.Fprintln(stderr, prose.EscapeLines(exit.message))
	}
	return exit.status
}
