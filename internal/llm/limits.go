package llm

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
)

const (
	// maxContent bounds a reply's text, thoughts and calls together: about two million tokens.
	maxContent = 8 << 20
	maxBlocks  = 10_000
	// maxPiece bounds a reply that is not streamed, and one event of one that is.
	maxPiece = 64 << 20
	// maxStream is far above maxContent, since each token comes in an event of some 250 bytes.
	maxStream = 128 << 20
)

// tooLong is permanent, since another try would only be paid for too.
func tooLong(limit int, unit string) error {
	return permanentError{fmt.Errorf("its reply ran past %d %s and was given up; set the model's max_tokens, or check its url", limit, unit)}
}

// readPieces is transport.ReadPieces for a response that may never end.
func readPieces(response *http.Response, each func(data []byte, isEvent bool) error) error {
	response.Body = http.MaxBytesReader(nil, response.Body, maxStream)
	err := transport.ReadPieces(response, maxPiece, each)
	if body, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLong(int(body.Limit>>20), "MiB")
	}
	if _, ok := errors.AsType[*transport.TooLargeError](err); ok {
		return tooLong(maxPiece>>20, "MiB")
	}
	return err
}
