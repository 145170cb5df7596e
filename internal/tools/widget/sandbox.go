package widget

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // the proxy's scripts
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var (
	//go:embed proxy.js
	proxyScript string
	//go:embed storage.js
	storageScript string
	//go:embed openai.js
	openAIScript string
)

// A Sandbox serves the proxy page, and nothing else, at an address of its own.
type Sandbox struct {
	listener net.Listener
	options  SandboxOptions
}

// SandboxOptions say how browsers reach a Sandbox.
type SandboxOptions struct {
	Public string // its origin behind a reverse proxy; by default it is under the console's host name
	HTTPS  bool   // the listener speaks it
	// Proxied is the console's origin behind a proxy that does not forward the sandbox, if there is one.
	Proxied string
	// Key signs its URLs, and is random by default. Replicas behind one origin need the same.
	Key []byte
}

// A grant is what one proxy page may do. It travels in the page's URL, signed,
// so that nothing is kept for a frame and nobody else can widen its policy.
type grant struct {
	Embedder string `json:"embedder"` // the console's origin
	Policy   Policy `json:"csp"`
}

// NewSandbox makes one that will serve on listener.
func NewSandbox(listener net.Listener, options SandboxOptions) *Sandbox {
	if options.Key == nil {
		options.Key = []byte(rand.Text())
	}
	return &Sandbox{listener, options}
}

// ParseOrigin checks a public URL, and returns it as a browser writes its origin.
func ParseOrigin(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		!strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		return "", errors.New("give a scheme and a host with no path, such as https://widgets.example.com")
	}
	standardPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), standardPort), nil
}

// Serve answers until ctx ends.
func (s *Sandbox) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Origin returns where a browser finds the sandbox, given the Host at which it found the console.
func (s *Sandbox) Origin(consoleHost string) string {
	if s.options.Public != "" {
		return s.options.Public
	}
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	scheme := "http://"
	if s.options.HTTPS {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort((&url.URL{Host: consoleHost}).Hostname(), port)
}

// URL returns the address of a proxy that runs a page under policy, for the console at the origin embedder.
func (s *Sandbox) URL(embedder string, policy Policy) (string, error) {
	scheme, host, _ := strings.Cut(embedder, "://")
	origin := s.Origin(host)
	switch {
	case origin == embedder:
		return "", fmt.Errorf("widgets must not run at the console's own origin, %s; give --sandbox-url another host name or port", origin)
	case s.options.Public == "" && (scheme == "https" && !s.options.HTTPS || embedder == s.options.Proxied):
		return "", errors.New("behind a proxy, widgets need a second host name: start maitre with --sandbox-http ADDR and --sandbox-url https://NAME")
	}
	encoded, err := json.Marshal(grant{embedder, policy})
	if err != nil {
		return "", err
	}
	payload := base64.RawURLEncoding.EncodeToString(encoded)
	return origin + "/" + payload + "." + s.sign(payload), nil
}

func (s *Sandbox) sign(payload string) string {
	mac := hmac.New(sha256.New, s.options.Key)
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (s *Sandbox) grantIn(path string) (g grant, ok bool) {
	payload, signature, _ := strings.Cut(strings.TrimPrefix(path, "/"), ".")
	if !hmac.Equal([]byte(signature), []byte(s.sign(payload))) {
		return g, false
	}
	encoded, err := base64.RawURLEncoding.DecodeString(payload)
	return g, err == nil && json.Unmarshal(encoded, &g) == nil
}

const proxyPage = `<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Widget sandbox</title>
<style>html, body, iframe { display: block; width: 100%%; height: 100%%; margin: 0; border: 0; overflow: hidden; }</style>
<body><script>
%s
%s
%s
runProxy(%s, { provideStorage, provideOpenAI });
</script></body></html>
`

func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g, ok := s.grantIn(r.URL.Path)
	if !ok || r.Method != http.MethodGet {
		http.Error(w, "this address only runs the widgets of maitre's console", http.StatusNotFound)
		return
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", g.Policy.header(g.Embedder))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-DNS-Prefetch-Control", "off")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	embedder, _ := json.Marshal(g.Embedder)                                              // which escapes "<"; a string cannot fail
	_, _ = fmt.Fprintf(w, proxyPage, proxyScript, storageScript, openAIScript, embedder) // it fails only if the browser has gone
}
