package auth

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newIssuer serves only RFC 8414's metadata, under a path. Its tokens have the claims that a real provider would not give.
func newIssuer(t testing.TB) (v *Verifier, sign func(claims string) string) {
	key, mux := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	issuer := server.URL + "/tenant"
	mux.HandleFunc("/.well-known/oauth-authorization-server/tenant", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":"%s/keys"}`, issuer, server.URL)
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"keys":[{"kty":"unheard of"},%s]}`, must(json.Marshal(jose.JSONWebKey{Key: key.Public()})))
	})
	cfg := &config.Config{Auth: &config.Auth{
		Issuer: issuer, Audience: []string{"api"}, UserClaim: "sub", Keys: true, Admins: config.Rule{"realm.roles": {"root"}},
	}}
	db := store.NewLazy("")
	t.Cleanup(func() { _ = db.Close() })
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, nil))
	return NewVerifier(Options{Config: func() *config.Config { return cfg }, Store: db, Logger: slog.New(slog.DiscardHandler)}), func(claims string) string {
		return must(must(signer.Sign(fmt.Appendf(nil, `{"iss":%q,%s}`, issuer, claims))).CompactSerialize())
	}
}

func bearing(credential string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
	r.Header.Set("Authorization", "bearer "+credential)
	return r
}

const goodClaims = `"sub":"ann","aud":"api","exp":9999999999`

func TestClaims(t *testing.T) {
	v, sign := newIssuer(t)
	for claims, want := range map[string]string{
		goodClaims: "ann false",
		goodClaims + `,"realm":{"roles":["a","root"]}`:   "ann true",
		goodClaims + `,"realm":{"roles":"rooted"}`:       "ann false",
		`"sub":7,"aud":["x","api"],"exp":9.9e99`:         "7 false",
		goodClaims + `,"nbf":9999999998`:                 "not valid yet",
		`"sub":"ann","aud":"api"`:                        "no expiry",
		`"sub":"ann","aud":"api","exp":"9999999999"`:     "no expiry",
		`"sub":"ann","aud":"api","exp":0`:                "expired",
		`"sub":"","aud":"api","exp":9999999999`:          "names no user",
		`"sub":"ann","aud":"","exp":9999999999`:          "another audience",
		`"sub":"ann","aud":"api,other","exp":9999999999`: "another audience",
		`"sub":"ann","exp":9999999999`:                   "another audience",
	} {
		for range 2 { // the second is from the cache
			id, err := v.Authenticate(bearing(sign(claims)))
			got := fmt.Sprint(err)
			if id != nil {
				got = fmt.Sprint(id.ID, " ", id.Admin)
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", claims, got, want)
			}
		}
	}
}

func TestIDTokenOpensOnlyItsOwnDoor(t *testing.T) {
	v, sign := newIssuer(t)
	token := sign(`"sub":"ann","aud":"console","exp":9999999999`)
	if id := must(v.VerifyIDToken(t.Context(), token, "console")); id.ID != "ann" {
		t.Errorf("got %v", id)
	}
	if _, err := v.Authenticate(bearing(token)); err == nil {
		t.Error("an ID token passed as an access token")
	}
	if _, err := v.VerifyIDToken(t.Context(), sign(goodClaims), "console"); err == nil {
		t.Error("an access token passed as an ID token")
	}
}

func TestFetchesAreSharedSpacedAndNotWaitedForWhileTheyHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches atomic.Int64
		var hangs atomic.Bool
		f := &remoteCache[int64]{minInterval: time.Second, fetch: func(ctx context.Context) (int64, error) {
			if hangs.Load() {
				<-ctx.Done()
			}
			return fetches.Add(1), ctx.Err()
		}}
		var all sync.WaitGroup
		for range 300 {
			time.Sleep(10 * time.Millisecond)
			all.Go(func() {
				if now := time.Now(); f.getSince(t.Context(), now).at.Before(now) {
					t.Error("the copy is older than was asked")
				}
			})
		}
		all.Wait()
		if fetches.Load() != 4 {
			t.Errorf("%d fetches in 3 seconds", fetches.Load())
		}
		hangs.Store(true)
		time.Sleep(time.Minute)
		for _, wait := range []time.Duration{time.Second, 0} {
			began := time.Now()
			if last := f.getWithin(t.Context(), time.Second); last.value != 4 || time.Since(began) != wait {
				t.Errorf("got %v after %v", last, time.Since(began))
			}
		}
		<-f.refresh()
	})
}

func FuzzAuthenticate(f *testing.F) {
	v, sign := newIssuer(f)
	for _, seed := range []string{"", "..", "e30.e30.", "eyJhbGciOiJFZERTQSJ9.W10.AA", keyPrefix, sign(`"sub":[]`)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, credential string) {
		id, err := v.Authenticate(bearing(credential))
		if denial, ok := errors.AsType[*Denial](err); id != nil || !ok || denial.Status != http.StatusUnauthorized {
			t.Errorf("got %v, %v", id, err)
		}
	})
}

func BenchmarkAuthenticate(b *testing.B) {
	v, sign := newIssuer(b)
	secret, key := NewKey("ci", wire.EmptyObject, time.Time{})
	must(0, must(v.options.Store.Get(b.Context())).AddKey(b.Context(), key))
	for name, r := range map[string]*http.Request{"token": bearing(sign(goodClaims + `,"pad":"` + strings.Repeat("x", 500) + `"`)), "key": bearing(secret)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(v.Authenticate(r))
			}
		})
	}
}
