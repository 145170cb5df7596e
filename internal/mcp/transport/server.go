package transport

import (
	"log/slog"
	"net/http"
	"time"
)

const (
	idleLimit      = 2 * time.Minute
	maxHeaderBytes = 256 << 10
)

// NewServer returns a server for handlers that use ReadBody. A request's headers
// and a small body share one deadline, which ends when the body has been read.
func NewServer(handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadTimeout: stallLimit, IdleTimeout: idleLimit, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}
