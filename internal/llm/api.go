package llm

import (
	"net/http"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// apis lists the model APIs, by the value of models.NAME.api in the config.
var apis = map[string]api{
	config.APIOpenAI:    openAI{},
	config.APIResponses: responses{},
	config.APIAnthropic: anthropic{},
}

// An api is one vendor's format for a request and its reply. It keeps no state, and does no I/O.
type api interface {
	// path returns the endpoint's path, given that of the configured URL without a trailing slash.
	path(base string) string
	// authorize sets the headers that carry the API key, which may be empty.
	authorize(header http.Header, key string)
	// encode returns the body of a request. The config's limits are already applied to it.
	encode(model string, request Request) (wire.Value, error)
	// decodeReply reads a reply that is not streamed, and decodeEvent one server-sent event
	// of a reply that is. They set the builder's stop once the reply is complete.
	decodeReply(*replyBuilder, wire.Value) error
	decodeEvent(*replyBuilder, wire.Value)
}
