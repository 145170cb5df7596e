package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// printJSON writes v and a line break: byte for byte to a file or a pipe, and
// with harmless spelling to a terminal.
func printJSON(w io.Writer, v wire.Value) error {
	if isTerminal(w) {
		v = wire.Value(prose.EscapeJSON(string(v)))
	}
	_, err := fmt.Fprintf(w, "%s\n", []byte(v))
	return err
}

// printData is printJSON for a Go value.
func printData(w io.Writer, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return printJSON(w, encoded)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// lineWidth returns how many columns a line written to w should fit.
func lineWidth(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 120
}

// printf writes on stdout what is of use even if nobody reads it.
func printf(cmd *cobra.Command, format string, args ...any) {
	_, _ = io.WriteString(cmd.OutOrStdout(), prose.EscapeLines(fmt.Sprintf(format, args...)))
}

// notef tells the user something on stderr. There is nowhere to report its failure.
func notef(cmd *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), prose.EscapeLines(fmt.Sprintf(format, args...)))
}

// lines gathers a report, each line escaped.
type lines []string

func (l *lines) addf(format string, args ...any) {
	*l = append(*l, prose.Escape(fmt.Sprintf(format, args...)))
}

func (l *lines) print(w io.Writer) error {
	_, err := fmt.Fprintln(w, strings.Join(*l, "\n"))
	return err
}
