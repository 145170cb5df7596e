package transport

import (
	"errors"
	"io"
	"net/http"
)

// ReadPieces hands each the data of every event in a response, or its whole body
// if it is no event stream. It is for APIs other than MCP; limit bounds one piece.
func ReadPieces(response *http.Response, limit int64, each func(data []byte, isEvent bool) error) error {
	if !isEventStream(response.Header.Get("Content-Type")) {
		data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, limit))
		if err != nil {
			return err
		}
		return each(data, false)
	}
	events := newEventReader(response.Body, limit, cursor{})
	defer events.release()
	for {
		_, data, err := events.read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = each(data, true)
		}
		if err != nil {
			return err
		}
	}
}
