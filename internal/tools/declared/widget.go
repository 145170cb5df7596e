package declared

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/tools/widget"
)

// A filePage is a page whose HTML is in a file.
type filePage struct {
	Page
	file string
}

// widgetsOf gives the tools that name one file one page, which may reach what any of them declares.
func widgetsOf(declarations *config.Declared) (widgets []*filePage) {
	taken := map[string]bool{}
	for _, t := range declarations.Tools {
		if t.Widget == "" {
			continue
		}
		w := widgetAt(widgets, t.Widget)
		if w == nil {
			name := strings.TrimSuffix(filepath.Base(t.Widget), filepath.Ext(t.Widget))
			w = &filePage{file: t.Widget, Page: Page{Name: name, Border: true}}
			for n := 2; w.URI == "" || taken[w.URIIn(MCPApps)] || taken[w.URIIn(OpenAI)]; n++ {
				w.URI, name = "ui://"+config.DeclaredServer+"/"+url.PathEscape(name)+".html", fmt.Sprint(w.Name, "-", n)
			}
			widgets, taken[w.URIIn(MCPApps)], taken[w.URIIn(OpenAI)] = append(widgets, w), true, true
		}
		w.Connect, w.Resources, w.Frames = union(w.Connect, t.CSP.Connect), union(w.Resources, t.CSP.Resources), union(w.Frames, t.CSP.Frames)
	}
	return widgets
}

func widgetAt(widgets []*filePage, file string) *filePage {
	if i := slices.IndexFunc(widgets, func(w *filePage) bool { return w.file == file }); i >= 0 {
		return widgets[i]
	}
	return nil
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (w *filePage) read(d Dialect) (wire.Value, error) {
	page := w.Page
	data, err := readFile(w.file)
	if err == nil {
		page.HTML, err = fsutil.Text(data)
	}
	if err != nil {
		return nil, wire.Errorf(wire.CodeResourceNotFound, "cannot read the widget %s: %v; create the file or correct the path", filepath.Base(w.file), err)
	}
	// The other way round needs nothing: hosts with window.openai speak MCP Apps too.
	if d == MCPApps && strings.Contains(page.HTML, "openai") && !strings.Contains(page.HTML, "ui/initialize") {
		page.HTML = widget.WithOpenAI(page.HTML)
	}
	return page.Read(d), nil
}
