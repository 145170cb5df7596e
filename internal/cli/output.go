package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/term"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// printJSON writes v and a line break: byte for byte to a file or a pipe, and
// with harmless spelling to a terminal.
func printJSON(w io.Writer, v wire.Value) error {
	if isTerminal(w) {
		v = safeJSON(v)
	}
	_, err := fmt.Fprintf(w, "%s\n", []byte(v))
	return err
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

// counted writes a number with its noun: "1 tool", "2 tools".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
