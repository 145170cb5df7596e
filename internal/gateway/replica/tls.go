package replica

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	dialWait  = 5 * time.Second
	pingAfter = 5 * time.Second  // of silence
	pingWait  = 10 * time.Second // then its open requests fail
	idleLife  = 2 * time.Minute
)

// pings find out a machine that has vanished without closing its connections.
func pings() *http.HTTP2Config {
	return &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingWait}
}

// selfSigned only carries the key. Nothing else in it is read.
func selfSigned(key ed25519.PrivateKey) (tls.Certificate, error) {
	template := &x509.Certificate{}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// tlsConfig serves both ends. accept gets the id whose key the other end has proved to hold.
func (m *Mesh) tlsConfig(accept func(id string) error) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"h2"}, Certificates: []tls.Certificate{m.certificate},
		ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
		InsecureSkipVerify: true, // no authority signs these; the key itself is checked below
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) > 0 {
				if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); ok {
					return accept(idOf(key))
				}
			}
			return errors.New("the other end is not a replica")
		},
	}
}

// verifyPeer accepts only replicas that are listed in the store, and so could write to it.
func (m *Mesh) verifyPeer(id string) error {
	_, err := m.find(id)
	return err
}

func (m *Mesh) transportTo(r store.Replica) *http.Transport {
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialWait}, Config: m.tlsConfig(func(id string) error {
			if id != r.ID {
				return errors.New("another replica has its address")
			}
			return nil
		})}
		conn, err := dialer.DialContext(ctx, network, r.Address)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrGone, err)
		}
		return conn, nil
	}
	return &http.Transport{DialTLSContext: dial, ForceAttemptHTTP2: true, HTTP2: pings(), DisableCompression: true, IdleConnTimeout: idleLife}
}
