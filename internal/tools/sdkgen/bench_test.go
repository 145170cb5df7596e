package sdkgen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/menu"
)

// BenchmarkGenerate gives the time for each item, which should be about the same at both sizes.
func BenchmarkGenerate(b *testing.B) {
	members := func(n int, format string) string {
		all := make([]string, n)
		for i := range all {
			all[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(all, ",")
	}
	properties := func(n int) string {
		return `{"properties":{` + members(n, `"p%d":{"type":"string","description":"One of many."}`) + `}}`
	}
	schemas := map[string]func(n int) string{
		"parameters": properties,
		"fields":     func(n int) string { return `{"properties":{"o":` + properties(n) + `}}` },
		"merged":     func(n int) string { return `{"allOf":[` + properties(n) + `,` + properties(n) + `]}` },
		"parts": func(n int) string {
			return `{"allOf":[` + members(n, `{"properties":{"p%d":{}},"required":["p%[1]d"]}`) + `]}`
		},
		"clashes": func(n int) string {
			return `{"properties":{"o":{"anyOf":[` + members(n, `{"properties":{"p%d":{}}}`) + `]}}}`
		},
		"references": func(n int) string {
			return `{"properties":{` + members(n, `"p%d":{"$ref":"#/$defs/d%[1]d"}`) + `},"$defs":{` + members(n, `"d%d":{"type":"string"}`) + `}}`
		},
		"tools": nil,
	}
	for _, language := range []Language{Python, TypeScript} {
		for name, schema := range schemas {
			for _, n := range []int{500, 4000} {
				var tools []*menu.Tool
				if schema != nil {
					tools = append(tools, toolWith(schema(n)))
				}
				for i := 0; schema == nil && i < n; i++ {
					tools = append(tools, toolWith(properties(3)))
					tools[i].Name = fmt.Sprint("a-t", i)
				}
				b.Run(fmt.Sprintf("%s/%s/%d", language, name, n), func(b *testing.B) {
					for b.Loop() {
						Generate(menuOf(tools...), Options{Language: language})
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/item")
				})
			}
		}
	}
}
