package cli

import (
	"strings"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

const (
	columnGap = "  "
	// minClipped is the least that a clipped column keeps, however narrow the terminal.
	minClipped = 24
)

// A column says how one column of a table is headed and aligned.
type column struct {
	title string
	right bool
}

// A table lines up rows of text from any source, one row to a line.
type table struct {
	columns []column
	rows    [][]string
	// width, if set, is where the last column is clipped.
	width int

	widths []int // of the columns; nil before the first page
}

// add appends a row, which has one cell for each column.
func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = prose.Escape(prose.OneLine(cell))
	}
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
	whole := table{columns: t.columns, rows: t.rows, width: t.width}
	return whole.page()
}

// page takes the rows added since the last page. Only the first has the titles,
// and columns only ever widen, since later rows are not known.
func (t *table) page() string {
	rows := t.rows
	if t.rows = nil; t.widths == nil {
		titles := make([]string, len(t.columns))
		for i, c := range t.columns {
			titles[i] = c.title
		}
		rows, t.widths = append([][]string{titles}, rows...), make([]int, len(t.columns))
	}
	for _, row := range rows {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(t.line(row) + "\n")
	}
	return out.String()
}

func (t *table) line(row []string) string {
	cells := make([]string, len(row))
	used := 0
	for i, cell := range row {
		padding := strings.Repeat(" ", t.widths[i]-utf8.RuneCountInString(cell))
		switch {
		case t.columns[i].right:
			cells[i] = padding + cell
		case i < len(row)-1:
			cells[i] = cell + padding
		case t.width > 0:
			cells[i] = clip(cell, max(t.width-used, minClipped))
		default:
			cells[i] = cell
		}
		used += t.widths[i] + len(columnGap)
	}
	return strings.TrimRight(strings.Join(cells, columnGap), " ")
}

func clip(text string, width int) string {
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	return strings.TrimRight(string([]rune(text)[:width-1]), " ") + "…"
}
