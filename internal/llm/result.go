package llm

import (
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Result turns what a tools/call gave into the message that answers a call.
// Its _meta is for the application, and is left out.
func Result(callID string, result wire.Value) Message {
	message := Message{Role: Tool, CallID: callID, IsError: result.Get("isError").IsTrue()}
	for _, block := range result.Get("content").Items() {
		if forModel(block) {
			message.Parts = append(message.Parts, PartOf(block))
		}
	}
	if structured := result.Get("structuredContent"); structured.IsSet() && message.Text() == "" {
		message.Parts = append(message.Parts, Part{Kind: Text, Text: string(structured.Compact())})
	}
	return message
}

func forModel(block wire.Value) bool {
	audience := block.Get("annotations", "audience").Items()
	return len(audience) != 1 || !audience[0].Is(User)
}

// PartOf turns an MCP content block into a part. What a model cannot take is named in words.
func PartOf(block wire.Value) Part {
	switch kind := block.Get("type").Text(); kind {
	case Text:
		return Part{Kind: Text, Text: block.Get("text").Text()}
	case Image, Audio:
		return Part{Kind: kind, MIME: block.Get("mimeType").Text(), Data: block.Get("data").Text()}
	case "resource":
		resource := block.Get("resource")
		mime, uri := resource.Get("mimeType").Text(), resource.Get("uri").Text()
		if text := resource.Get("text"); text.IsString() {
			return Part{Kind: Text, Text: fmt.Sprintf("Resource %s:\n%s", uri, text.Text())}
		}
		if strings.HasPrefix(mime, "image/") {
			return Part{Kind: Image, MIME: mime, Data: resource.Get("blob").Text()}
		}
		return Part{Kind: Text, Text: fmt.Sprintf("Resource %s holds binary data (%s).", uri, mime)}
	}
	return Part{Kind: Text, Text: string(block.Without("_meta").Compact())}
}
