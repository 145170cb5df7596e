package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// maxShownValue is how many characters of one argument a question shows.
	maxShownValue = 4000
	// maxIndented is how deep a value may nest and still be indented, which costs the square of its depth.
	maxIndented = 16
)

// A Pending is a call that waits for the user to confirm it.
type Pending struct {
	Tool      *menu.Tool
	Arguments wire.Value // as the server will get them, with hidden values masked
}

// Shown gives the arguments in a form that hides nothing from a reader.
func (p Pending) Shown() string { return showArguments(p.Arguments, maxShownValue) }

// ShowWhole is Shown with nothing cut, for a page that can scroll.
func ShowWhole(arguments wire.Value) string { return showArguments(arguments, math.MaxInt) }

// Question asks whether the call may run.
func (p Pending) Question() string { return fmt.Sprintf("Run %s?\n\n%s", p.Tool.Name, p.Shown()) }

// showArguments gives each argument its own line, so that a long one cannot push another out of sight.
func showArguments(arguments wire.Value, most int) string {
	var lines []string
	for argument := range arguments.Members() {
		value := []rune(indented(argument.Value))
		line := string(argument.Key) + ": " + string(value[:min(len(value), most)])
		if cut := len(value) - most; cut > 0 {
			line += fmt.Sprintf("… (%d more characters are not shown)", cut)
		}
		lines = append(lines, prose.EscapeLines(line))
	}
	if lines == nil {
		return "It has no arguments."
	}
	return strings.Join(lines, "\n")
}

func indented(value wire.Value) string {
	if nestsBeyond(value, maxIndented) {
		return string(value.Compact())
	}
	var out bytes.Buffer
	_ = json.Indent(&out, value, "", "  ") // a Value is valid
	return out.String()
}

func nestsBeyond(value wire.Value, depth int) bool {
	inner := value.Items()
	for member := range value.Members() {
		inner = append(inner, member.Value)
	}
	return slices.ContainsFunc(inner, func(v wire.Value) bool { return depth == 0 || nestsBeyond(v, depth-1) })
}
