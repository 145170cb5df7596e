package app

import (
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
)

// certificateAge is how often the certificate's files are read again.
const certificateAge = time.Second

// LoadCertificate reads the files that http.tls names.
func LoadCertificate(files *config.TLS) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	if err != nil {
		return nil, fmt.Errorf("http.tls: %w; give a certificate and its own private key, both as PEM", err)
	}
	return &pair, nil
}

// WithTLS has listener speak HTTPS if the config says so. A renewed certificate needs no restart.
func (a *App) WithTLS(listener net.Listener) (net.Listener, error) {
	files := a.Config().HTTP.TLS
	if files == nil {
		return listener, nil
	}
	current, err := LoadCertificate(files)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	readAt, failing := time.Now(), false
	renewed := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if files := a.Config().HTTP.TLS; files != nil && time.Since(readAt) > certificateAge {
			next, err := LoadCertificate(files)
			if err == nil {
				current = next
			} else if !failing { // the two files may be halfway through a renewal
				a.options.Logger.Warn(err.Error() + "; the last good ones stay in use")
			}
			readAt, failing = time.Now(), err != nil
		}
		return current, nil
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: renewed, NextProtos: []string{"http/1.1"}}), nil
}
