package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// confirmer asks yes-or-no questions on the terminal, unless --yes has answered them all.
func confirmer(cmd *cobra.Command, yes bool) func(context.Context, string) (bool, error) {
	return func(ctx context.Context, question string) (bool, error) {
		if yes {
			return true, nil
		}
		if !isTerminal(cmd.InOrStdin()) {
			return false, errors.New("stdin is not a terminal; pass --yes to confirm")
		}
		_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "%s\n\nProceed? [y/N] ", safeText(question))
		answer := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // the end of input is a no
			answer <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case line := <-answer:
			return line == "y" || line == "yes", nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
