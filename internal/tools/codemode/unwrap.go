package codemode

import (
	"cmp"
	"errors"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Unwrap turns the result of tools/call into what a script gets: the structured
// result if there is one, else the text as a JSON string. A tool's error is an error.
func Unwrap(result wire.Value) (wire.Value, error) {
	structured := result.Get("structuredContent")
	if result.Get("isError").IsTrue() {
		return nil, errors.New(cmp.Or(text(result), string(structured), "the tool failed without saying why"))
	}
	if structured.IsSet() {
		return structured, nil
	}
	return wire.String(text(result)), nil
}

// text joins a result's blocks. One that has no text leaves a mark, so that it is not lost unnoticed.
func text(result wire.Value) string {
	var parts []string
	for _, block := range result.Get("content").Items() {
		kind := block.Get("type").Text()
		if kind == "resource" {
			block = block.Get("resource")
		}
		if text := block.Get("text"); text.IsString() {
			parts = append(parts, text.Text())
		} else {
			parts = append(parts, "["+strings.TrimSpace(kind+" "+cmp.Or(block.Get("uri").Text(), block.Get("mimeType").Text()))+"]")
		}
	}
	return strings.Join(parts, "\n")
}
