package render

import (
	"cmp"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Result shows a tool's result to a person: its text in full, and a line
// for each thing that is not text.
func Result(result wire.Value) string {
	var parts []string
	for _, block := range result.Get("content").Items() {
		parts = append(parts, blockText(block))
	}
	if len(parts) == 0 {
		if structured := result.Get("structuredContent"); structured.IsSet() {
			parts = append(parts, string(structured))
		} else if !result.Get("content").IsArray() || result.Get("isError").IsTrue() {
			parts = append(parts, string(result)) // there is nothing better to show
		}
	}
	var out strings.Builder
	for _, part := range parts {
		out.WriteString(prose.EscapeLines(part))
		if !strings.HasSuffix(part, "\n") {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func blockText(block wire.Value) string {
	kind := block.Get("type").Text()
	switch kind {
	case "text":
		return block.Get("text").Text()
	case "image", "audio":
		return binaryText(kind, block.Get("mimeType"), block.Get("data"))
	case "resource_link":
		return "[link " + block.Get("uri").Text() + "]"
	case "resource":
		resource := block.Get("resource")
		label := "resource " + resource.Get("uri").Text()
		if text := resource.Get("text"); text.IsString() {
			return "[" + label + "]\n" + text.Text()
		}
		return binaryText(label, resource.Get("mimeType"), resource.Get("blob"))
	}
	return string(block)
}

func binaryText(label string, mimeType, base64 wire.Value) string {
	size := len(strings.TrimRight(base64.Text(), "=")) * 3 / 4
	return "[" + label + ": " + cmp.Or(mimeType.Text(), "unknown type") + ", " + prose.Counted(size, "byte") + "; --json has the data]"
}
