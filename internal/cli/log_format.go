package cli

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/cli/render"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

// format returns what writes each page of calls to w.
func (f *logFlags) format(w io.Writer) (func([]store.Call) error, error) {
	switch {
	case f.json:
		return func(calls []store.Call) error { return writeCallsJSON(w, calls) }, nil
	case f.csv:
		return callsCSV(w)
	}
	return callsText(w), nil
}

func writeCallsJSON(w io.Writer, calls []store.Call) error {
	lines := make([][]byte, len(calls))
	for i, c := range calls {
		lines[i] = calllog.JSON(c)
	}
	return printJSON(w, bytes.Join(lines, []byte("\n")))
}

// callsCSV writes the header at once. The columns are the keys of the JSON.
func callsCSV(w io.Writer) (func([]store.Call) error, error) {
	var header []string
	for member := range calllog.JSON(store.Call{Arguments: "{}", Result: "{}"}).Members() {
		header = append(header, member.Key.Text())
	}
	out, terminal := csv.NewWriter(w), isTerminal(w)
	return func(calls []store.Call) error {
		rows := make([][]string, len(calls))
		for i, c := range calls {
			fields := calllog.JSON(c).Object()
			for _, key := range header {
				rows[i] = append(rows[i], csvCell(fields.Get(key), terminal))
			}
		}
		return out.WriteAll(rows)
	}, out.WriteAll([][]string{header})
}

// csvCell puts an apostrophe before what a spreadsheet would run as a formula.
func csvCell(value wire.Value, terminal bool) string {
	cell := string(value)
	if value.IsString() {
		cell = value.Text()
	}
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		cell = "'" + cell
	}
	if terminal {
		return prose.EscapeLines(cell)
	}
	return cell
}

func userAndClient(c store.Call) string {
	client := render.Clip(cmp.Or(c.Client, "-"), 24)
	if c.User == "" {
		return client
	}
	return client + " (" + render.Clip(c.UserName, 40) + ")"
}

func toolAndDoor(c store.Call) string {
	tool := render.Clip(cmp.Or(c.Tool, "-"), 64)
	if c.Door == store.Direct {
		return tool
	}
	return tool + " (" + c.Door.String() + ")"
}

func callsText(w io.Writer) func([]store.Call) error {
	t := render.Table{Width: lineWidth(w), Columns: []render.Column{
		{Title: "TIME"}, {Title: "CLIENT"}, {Title: "TOOL"}, {Title: "STATUS"},
		{Title: "DURATION", Right: true}, {Title: "BYTES", Right: true}, {Title: "ARGUMENTS OR ERROR"},
	}}
	return func(calls []store.Call) error {
		for _, c := range calls {
			t.Add(c.Time.Format(time.DateTime), userAndClient(c), toolAndDoor(c), calllog.Status(c),
				fmt.Sprintf("%.1f ms", c.Duration.Seconds()*1000), fmt.Sprint(c.ResultSize), render.Clip(cmp.Or(c.Error, c.Arguments), t.Width))
		}
		_, err := io.WriteString(w, t.Flush())
		return err
	}
}
