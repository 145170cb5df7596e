package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
)

//go:embed page.css
var style string

// HTML returns one page that needs no other file and runs no script.
func HTML(r eval.Report) []byte {
	page, h := Of(r), r.Head()
	var out bytes.Buffer
	fmt.Fprintf(&out, `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s · maitre</title><style>%s</style></head><body><main>
<h1>%[1]s</h1>
`, html.EscapeString(page.Title), style)
	element(&out, "p", "quiet", fmt.Sprintf("%s · %s", page.Subtitle, h.Time.Format("2 Jan 2006, 15:04 MST")))
	for _, note := range page.Notes {
		element(&out, "p", "note", note)
	}
	for _, section := range page.Sections {
		if len(section.Rows)+len(section.Lines) > 0 {
			writeSection(&out, section)
		}
	}
	out.WriteString("</main></body></html>\n")
	return out.Bytes()
}

// element is the only way in which a report's text gets into the page.
func element(out *bytes.Buffer, tag, class, text string) {
	fmt.Fprintf(out, "<%s class=%q>%s</%[1]s>\n", tag, class, html.EscapeString(prose.EscapeLines(text)))
}

func writeSection(out *bytes.Buffer, s Section) {
	element(out, "h2", "", s.Title)
	if len(s.Rows) > 0 {
		writeTable(out, s)
	}
	for _, line := range s.Lines {
		element(out, "p", "", line)
	}
}

func writeTable(out *bytes.Buffer, s Section) {
	class := func(column int) string { return map[bool]string{true: "number"}[s.Columns[column].Number] }
	out.WriteString("<table><tr>")
	for i, c := range s.Columns {
		element(out, "th", class(i), c.Title)
	}
	if s.Rows[0].Bar != nil {
		element(out, "th", "", "0 to 100%, with the interval; chance is dashed")
	}
	for _, row := range s.Rows {
		out.WriteString("</tr><tr>")
		for i, cell := range row.Cells {
			element(out, "td", class(i), cell)
		}
		if b := row.Bar; b != nil {
			fmt.Fprintf(out, `<td class="bar"><svg viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true"><rect class="track" width="100" height="10"/>`+
				`<rect width="%.1f" height="10"/><path d="M%.1f 2v6m0-3H%.1fm0-3v6"/><path class="chance" d="M%.1f 0v10"/></svg></td>`,
				100*b.Value, 100*b.Low, 100*b.High, 100*b.Chance)
		}
	}
	out.WriteString("</tr></table>\n")
}
