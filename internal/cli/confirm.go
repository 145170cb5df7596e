package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/gateway"
)

const allowUsage = "run this `TOOL` without asking, even if it has confirm: true; may be repeated"

// confirmer asks on the terminal about each tool that --allow does not name.
func confirmer(cmd *cobra.Command, allow []string) func(context.Context, gateway.Pending) (bool, error) {
	return func(ctx context.Context, call gateway.Pending) (bool, error) {
		if slices.Contains(allow, call.Tool.Name) {
			return true, nil
		}
		if !isTerminal(cmd.InOrStdin()) {
			return false, fmt.Errorf("stdin is not a terminal; pass --allow %s to confirm", call.Tool.Name)
		}
		return askYesNo(ctx, cmd.InOrStdin(), cmd.ErrOrStderr(), call.Question())
	}
}

func askYesNo(ctx context.Context, in io.Reader, out io.Writer, question string) (bool, error) {
	_, _ = fmt.Fprintf(out, "%s\n\nProceed? [y/N] ", prose.EscapeLines(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes", nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// terminalConfirmer asks one question at a time on the terminal itself. Stdin
// belongs to the script, which must not answer for the user.
func terminalConfirmer(cmd *cobra.Command) func(context.Context, gateway.Pending) (bool, error) {
	var asking sync.Mutex
	return func(ctx context.Context, call gateway.Pending) (bool, error) {
		if !isTerminal(cmd.ErrOrStderr()) {
			return false, errors.New("stderr is not a terminal; the user must run this script at one")
		}
		asking.Lock()
		defer asking.Unlock()
		device := "/dev/tty"
		if runtime.GOOS == "windows" {
			device = "CONIN$"
		}
		terminal, err := os.OpenFile(device, os.O_RDWR, 0)
		if err != nil {
			return false, fmt.Errorf("the user must run this script at a terminal: %w", err)
		}
		defer terminal.Close()
		return askYesNo(ctx, terminal, cmd.ErrOrStderr(), call.Question())
	}
}
