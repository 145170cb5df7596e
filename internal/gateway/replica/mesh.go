// Package replica lets maitres that share a store hand requests to each other,
// so that a load balancer needs no affinity.
//
// An id of anything that lives in one process begins with that process's tag.
// A tag is a digest of a key that is made at start-up, so the store need only say
// where each replica is: TLS then proves that it is the one meant, and not
// whatever has its address now.
package replica

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base32"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	idLength  = 20 // of base32, so 100 bits
	idLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	tagEnd    = "~"
)

// A Mesh is this replica's identity, and its connections to the other replicas.
// A nil Mesh is valid, and stands for a maitre that runs alone.
type Mesh struct {
	id     string
	key    ed25519.PrivateKey
	store  *store.Lazy
	logger *slog.Logger

	certificate tls.Certificate // set by Join
	joined      atomic.Bool

	listing  sync.Mutex // held while asking the store, and covers the two below
	listedAt time.Time  // when the last question was put
	listErr  error

	mu    sync.Mutex // covers peers
	peers []*peer    // the last heard of first
}

// A peer is another replica.
type peer struct {
	store.Replica
	transport *http.Transport
	warnedAt  atomic.Int64 // Unix seconds
}

// New makes this replica's key, and starts nothing.
func New(db *store.Lazy, logger *slog.Logger) *Mesh {
	public, key, _ := ed25519.GenerateKey(nil) // the system's randomness cannot fail
	return &Mesh{id: idOf(public), key: key, store: db, logger: logger}
}

func idOf(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return base32.StdEncoding.EncodeToString(sum[:])[:idLength]
}

// ID names this replica. It is empty for a maitre that is alone.
func (m *Mesh) ID() string {
	if m == nil {
		return ""
	}
	return m.id
}

// Tag marks the id of something that only this replica holds.
func (m *Mesh) Tag(id string) string {
	if m == nil {
		return id
	}
	return m.id + tagEnd + id
}

// Untag undoes any replica's Tag. The owner is empty if there is no tag.
func (m *Mesh) Untag(tagged string) (owner, id string) {
	if m == nil || len(tagged) <= idLength || !strings.HasPrefix(tagged[idLength:], tagEnd) || strings.Trim(tagged[:idLength], idLetters) != "" {
		return "", tagged
	}
	return tagged[:idLength], tagged[idLength+len(tagEnd):]
}

// Joined reports whether the others can find this replica.
func (m *Mesh) Joined() bool { return m == nil || m.joined.Load() }

func (m *Mesh) known() []*peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peers
}

func (m *Mesh) peerByID(id string) *peer {
	for _, p := range m.known() {
		if p.ID == id {
			return p
		}
	}
	return nil
}

// find reads the store only for an unknown id, so forwarding goes on while the store is unreachable.
func (m *Mesh) find(id string) (*peer, error) {
	if p := m.peerByID(id); p != nil {
		return p, nil
	}
	err := m.list()
	if p := m.peerByID(id); p != nil {
		return p, nil
	} else if err != nil {
		return nil, ErrUnknown
	}
	return nil, ErrGone
}

// list reads the replicas from the store. Those who ask meanwhile share the next answer.
func (m *Mesh) list() error {
	asked := time.Now()
	m.listing.Lock()
	defer m.listing.Unlock()
	if m.listedAt.After(asked) {
		return m.listErr
	}
	m.listedAt = time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), storeWait)
	defer cancel()
	var replicas []store.Replica
	db, err := m.store.Get(ctx)
	if err == nil {
		replicas, err = db.Replicas(ctx)
	}
	m.listErr = err
	if err == nil {
		m.setPeers(replicas)
	}
	return err
}

func (m *Mesh) setPeers(replicas []store.Replica) {
	var peers []*peer
	for _, r := range replicas {
		if p := m.peerByID(r.ID); p != nil {
			peers = append(peers, p)
		} else if r.ID != m.id {
			peers = append(peers, &peer{Replica: r, transport: m.transportTo(r)})
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.peers = peers
}
