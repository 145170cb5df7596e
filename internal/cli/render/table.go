// Package render lays out text from any source for a terminal: tables, wrapped
// paragraphs and tools' results. It escapes control characters, and measures in terminal cells.
package render

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

const (
	columnGap = "  "
	// minClipped is the least that a clipped column keeps, however narrow the terminal.
	minClipped = 24
)

// A Column says how one column of a table is headed and aligned.
type Column struct {
	Title string
	Right bool
}

// A Table lines up rows of text, one row to a line.
type Table struct {
	Columns []Column
	Width   int // if set, where the last column is clipped

	rows   [][]string
	widths []int // of the columns; nil before the first Flush
}

// Add appends a row, which has one cell for each column.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = prose.Escape(prose.OneLine(cell))
	}
	t.rows = append(t.rows, row)
}

// Flush returns the rows added since the last call. Only the first has the titles,
// and columns only ever widen, since later rows are not known.
func (t *Table) Flush() string {
	rows := t.rows
	t.rows = nil
	if t.widths == nil {
		titles := make([]string, len(t.Columns))
		for i, c := range t.Columns {
			titles[i] = c.Title
		}
		rows, t.widths = append([][]string{titles}, rows...), make([]int, len(t.Columns))
	}
	for _, row := range rows {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], runewidth.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(t.line(row) + "\n")
	}
	return out.String()
}

func (t *Table) line(row []string) string {
	cells := make([]string, len(row))
	used := 0
	for i, cell := range row {
		switch {
		case t.Columns[i].Right:
			cells[i] = runewidth.FillLeft(cell, t.widths[i])
		case i < len(row)-1:
			cells[i] = runewidth.FillRight(cell, t.widths[i])
		case t.Width > 0:
			cells[i] = Clip(cell, max(t.Width-used, minClipped))
		default:
			cells[i] = cell
		}
		used += t.widths[i] + len(columnGap)
	}
	return strings.TrimRight(strings.Join(cells, columnGap), " ")
}

// Clip shortens text to width cells, with an ellipsis if it was longer.
func Clip(text string, width int) string {
	if runewidth.StringWidth(text) <= width {
		return text
	}
	return strings.TrimRight(runewidth.Truncate(text, width-runewidth.StringWidth("…"), ""), " ") + "…"
}

// Wrap wraps text from any source, and indents it to the end of its mark.
func Wrap(mark, text string, width int) string {
	lines := []string{mark}
	for i, word := range strings.Fields(prose.Escape(text)) {
		switch last := &lines[len(lines)-1]; {
		case i == 0:
			*last += word
		case runewidth.StringWidth(*last+word) >= width:
			lines = append(lines, strings.Repeat(" ", len(mark))+word)
		default:
			*last += " " + word
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
