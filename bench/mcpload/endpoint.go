package main

import (
	"io"
	"net/http"
	"strconv"
	"time"
)

const maxRequestBytes = 64 << 20

// serveLoopback serves a POST-only MCP endpoint. answer returns the reply to a
// message, or nil if the message needs none.
func serveLoopback(address string, answer func(message []byte) ([]byte, error)) error {
	address, err := loopbackAddress(address)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: postHandler(answer), ReadHeaderTimeout: 10 * time.Second}
	return server.ListenAndServe()
}

// postHandler is the smallest Streamable HTTP endpoint the protocol allows: no
// sessions, no event streams, one JSON reply to each POST.
type postHandler func(message []byte) ([]byte, error)

func (answer postHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	message, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply, err := answer(message)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadGateway)
	case reply == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		_, _ = w.Write(reply) // only the client could be told
	}
}
