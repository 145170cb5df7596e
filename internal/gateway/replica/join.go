package replica

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	heartbeat = 5 * time.Second
	joinRetry = 500 * time.Millisecond
	storeWait = 5 * time.Second
	leaveWait = 2 * time.Second
	// listedFor only expires the rows of crashed replicas. A connection tells whether one lives.
	listedFor = 10 * time.Minute
)

// Join serves the other replicas as public serves clients at publicAddress, and keeps this
// one listed in the store, until leave is called. A store that is unreachable does not make it fail.
func (m *Mesh) Join(settings config.Replicas, public *http.Server, publicAddress string) (leave func(), err error) {
	if m == nil {
		return func() {}, nil
	}
	if m.certificate, err = selfSigned(m.key); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", listenAddress(settings.Listen, publicAddress))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address in replicas.listen", err)
	}
	address, err := advertised(settings.Advertise, listener.Addr().String())
	if err != nil {
		_ = listener.Close() // it was never used
		return nil, err
	}
	server := &http.Server{
		Handler: asFromClient(public.Handler), ReadHeaderTimeout: public.ReadTimeout, MaxHeaderBytes: public.MaxHeaderBytes,
		HTTP2: pings(), ErrorLog: slog.NewLogLogger(m.logger.Handler(), slog.LevelDebug),
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(tls.NewListener(listener, m.tlsConfig(m.verifyPeer))) }) // it ends with Shutdown
	first := m.announce(ctx, address)                                                             // before any client gets an id with this replica's tag
	running.Go(func() { m.heartbeatLoop(ctx, address, first) })
	return func() {
		cancel()
		ctx, cancel := context.WithTimeout(context.Background(), leaveWait)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		running.Wait()
		m.withdraw()
	}, nil
}

func (m *Mesh) announce(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	db, err := m.store.Get(ctx)
	if err == nil {
		err = db.PutReplica(ctx, store.Replica{ID: m.id, Address: address}, time.Now().Add(listedFor))
	}
	if err != nil {
		return err
	}
	if !m.joined.Swap(true) {
		m.logger.Info(fmt.Sprintf("replica %s has joined; the others reach it at %s", m.id, address))
	}
	return m.list()
}

func (m *Mesh) heartbeatLoop(ctx context.Context, address string, err error) {
	for failing := false; ctx.Err() == nil; err = m.announce(ctx, address) {
		if err != nil && !failing {
			m.logger.Warn(fmt.Sprintf("replicas that are new cannot find each other for now: %v", err))
		}
		pause := heartbeat
		failing = err != nil
		if failing {
			pause = joinRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (m *Mesh) withdraw() {
	for _, p := range m.known() {
		p.transport.CloseIdleConnections()
	}
	if !m.joined.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveWait)
	defer cancel()
	if db, err := m.store.Get(ctx); err == nil {
		_ = db.RemoveReplica(ctx, m.id) // failing that, the row expires
	}
}

// listenAddress fills what is not set from the public address, so a maitre on loopback stays there.
func listenAddress(set, public string) string {
	publicHost, _, _ := net.SplitHostPort(public)
	host, port, _ := net.SplitHostPort(set) // the config has checked it
	return net.JoinHostPort(cmp.Or(host, publicHost), cmp.Or(port, "0"))
}

func advertised(set, bound string) (string, error) {
	if _, _, err := net.SplitHostPort(set); err == nil {
		return set, nil
	}
	host, port, _ := net.SplitHostPort(bound)
	if set != "" {
		return net.JoinHostPort(strings.Trim(set, "[]"), port), nil
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsUnspecified() {
		return bound, nil
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return "", fmt.Errorf("this machine's address is unknown: %w; set replicas.advertise", err)
	}
	return net.JoinHostPort(firstAddress(addresses), port), nil
}

// firstAddress prefers IPv4.
func firstAddress(addresses []net.Addr) string {
	var v6 string
	for _, address := range addresses {
		switch network, ok := address.(*net.IPNet); {
		case !ok || !network.IP.IsGlobalUnicast():
		case network.IP.To4() != nil:
			return network.IP.String()
		default:
			v6 = cmp.Or(v6, network.IP.String())
		}
	}
	return cmp.Or(v6, "127.0.0.1")
}
