package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	keyPrefix  = "maitre_"
	hintLength = len(keyPrefix) + 6

	// keysAge is how long a revoked key may go on working.
	keysAge = 2 * time.Second
	// keysGrace is how long the keys that are known work while the store is unreachable.
	keysGrace = 15 * time.Minute
	// keysInterval keeps unknown keys from becoming load on the store.
	keysInterval = 100 * time.Millisecond
)

// NewKey makes an API key, and what to store of it. Its sub is "key:NAME" unless claims has one.
func NewKey(name string, claims wire.Value, expires time.Time) (secret string, key store.Key) {
	if claims.Get("sub") == nil {
		claims = append(wire.Object{}.Set("sub", wire.String("key:"+name)), claims.Object()...).Encode()
	}
	secret = keyPrefix + strings.ToLower(rand.Text()+rand.Text())
	return secret, store.Key{
		Hash: hashOfKey(secret), Name: name, Hint: secret[:hintLength], Claims: string(claims), Created: time.Now(), Expires: expires,
	}
}

// hashOfKey needs no slow password hash, since a key is too random to guess.
func hashOfKey(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// A keyring holds the identities of the stored keys, by their hashes.
type keyring map[string]*Identity

func (v *Verifier) newKeyCache() *remoteCache[[]store.Key] {
	f := &remoteCache[[]store.Key]{minInterval: keysInterval}
	f.fetch = func(ctx context.Context) (keys []store.Key, err error) {
		db, err := v.options.Store.Get(ctx)
		if err == nil {
			keys, err = db.Keys(ctx)
		}
		if err != nil && f.current().err == nil {
			v.options.Logger.Warn(fmt.Sprintf("API keys cannot be read: %v; those that are known work for up to %v", err, keysGrace))
		}
		return keys, err
	}
	return f
}

// A cachedKeyring is the keyring of one reading of the store.
type cachedKeyring struct {
	keyring
	at time.Time
}

func (s *state) keyringOf(stored cacheEntry[[]store.Key]) keyring {
	if made := s.keyring.Load(); made != nil && !made.at.Before(stored.at) {
		return made.keyring
	}
	ring := make(keyring, len(stored.value))
	for _, key := range stored.value {
		claims, err := wire.Validate([]byte(key.Claims))
		if err != nil {
			continue
		}
		settings := *s.settings
		if (&Identity{Claims: claims}).Claim(settings.UserClaim) == nil {
			settings.UserClaim = "sub"
		}
		if id := NewIdentity(&settings, claims); id != nil {
			id.Key, id.keyHash, id.Expires, id.revoked = key.Name, key.Hash, key.Expires, !key.Revoked.IsZero()
			ring[key.Hash] = id
		}
	}
	s.keyring.Store(&cachedKeyring{ring, stored.at})
	return ring
}

func (v *Verifier) verifyKey(ctx context.Context, s *state, hash string) (*Identity, error) {
	if !s.settings.Keys {
		return nil, invalid("this maitre takes no API keys; sign in instead")
	}
	arrived := time.Now()
	stored := v.keys.getWithin(ctx, keysAge)
	mayBeNew := stored.err == nil && stored.at.Before(arrived) && s.keyringOf(stored)[hash] == nil
	if mayBeNew || !stored.at.IsZero() && time.Since(stored.at) > keysGrace {
		stored = v.keys.getSince(ctx, arrived)
	}
	var denial *Denial
	id := s.keyringOf(stored)[hash]
	switch {
	case id != nil && id.revoked:
		denial = invalid("the API key has been revoked")
	case id != nil && id.isExpired():
		denial = invalid("the API key has expired")
	case stored.err != nil && (id == nil || time.Since(stored.at) > keysGrace):
		return nil, unavailable("maitre cannot read its API keys, and its log says why; try again shortly")
	case id == nil:
		return nil, invalid("the API key is unknown; it must be made with this maitre's store")
	default:
		return id, nil
	}
	denial.User = id
	return nil, denial
}
