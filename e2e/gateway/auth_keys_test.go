package gateway_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestAuthKeyLifecycle(t *testing.T) {
	r := newRig(t)
	r.set(keysOnly)
	r.add("s", legacyStdio, fromSub).Define(whoTool, fixture.Echo)
	status, challenge := knock(t, http.DefaultClient, r.url("/mcp"), nil)
	equal(t, "with no key", fmt.Sprint(status, " ", challenge), `401 Bearer realm="maitre"`)
	equal(t, "an unknown key", r.statusWith("/mcp", "maitre_x"), http.StatusUnauthorized)

	key := r.run("keys", "create", "ci")
	c := r.connectAs(modernHTTP, signedIn(modernHTTP, "ci", key))
	equal(t, "arguments", c.CallTool("s-who", "{}").Text(), `{"user":"key:ci"}`)
	r.awaitCalls(1, "--user", "key:ci")
	mustHold(t, "the log", r.run("log", "--user", "key:ci"), "(key:ci)")
	equal(t, "an expired key", r.statusWith("/mcp", r.run("keys", "create", "brief", "--expires", "1ms")), http.StatusUnauthorized)
	files, err := filepath.Glob(filepath.Join(r.getenv("MAITRE_DATA_DIR"), "*.db*"))
	check(t, err)
	equal(t, "there is a store", len(files) > 0, true)
	for _, file := range files {
		stored, err := os.ReadFile(file)
		check(t, err)
		equal(t, "the key is in "+file, strings.Contains(string(stored), key[20:]), false)
	}

	stream := listen(t, c, `{"toolsListChanged":true}`)
	r.run("keys", "revoke", "ci")
	succeeds(t, stream.Wait()) // it has been ended
	equal(t, "a revoked key", r.statusWith("/mcp", key), http.StatusUnauthorized)
	equal(t, "a new key of that name", r.statusWith("/mcp", r.run("keys", "create", "ci")), http.StatusOK)
}

func TestAuthKeysWorkWhileTheDatabaseIsAway(t *testing.T) {
	r, db := newRig(t), testenv.StartPostgres(t)
	r.set(keysOnly + "\nstore: " + db.URL)
	r.add("s", legacyStdio)
	ann, bob := r.newKey("ann"), r.newKey("bob")
	c := r.connectAs(modernHTTP, signedIn(modernHTTP, "ann", ann))
	db.Stop(t)
	eventually(t, "maitre has missed the database", func() bool {
		echoes(t, c, "s-echo")
		return strings.Contains(r.process.Stderr(), "API keys cannot be read")
	})
	equal(t, "a key that had not been used", r.statusWith("/mcp", bob), http.StatusOK)
	equal(t, "an unknown key", r.statusWith("/mcp", "maitre_x"), http.StatusServiceUnavailable)
	db.Start(t)
	r.run("keys", "revoke", "bob")
	eventually(t, "the revoked key is refused", func() bool { return r.statusWith("/mcp", bob) == http.StatusUnauthorized })
}

func TestAuthBehindAProxy(t *testing.T) {
	r := newRig(t)
	p := testenv.StartOIDC(t)
	r.set("auth: {issuer: " + p.Issuer + "}\nhttp: {public_url: https://example.com/tools/}")
	header := http.Header{"Host": {"example.com"}}
	_, challenge := knock(t, http.DefaultClient, r.url("/mcp"), header)
	equal(t, "challenge", challenge, `Bearer realm="maitre", resource_metadata="https://example.com/tools/.well-known/oauth-protected-resource/mcp"`)
	header.Set("Authorization", "Bearer "+p.Token(t, "bob", "https://example.com/tools/mcp"))
	for host, want := range map[string]int{"example.com": http.StatusOK, "other.example.com": http.StatusForbidden} {
		header.Set("Host", host)
		status, _ := knock(t, http.DefaultClient, r.url("/mcp"), header)
		equal(t, host, status, want)
	}
}

// certify writes a new certificate for loopback and its key, and returns a client that trusts only it.
func certify(t *testing.T, path string) *http.Client {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	public, roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), x509.NewCertPool()
	roots.AppendCertsFromPEM(public)
	check(t, os.WriteFile(path, append(public, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), 0o600))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestAuthOverTLSWithARenewedCertificate(t *testing.T) {
	r, path := newRig(t), filepath.Join(t.TempDir(), "tls.pem")
	r.set(keysOnly + fmt.Sprintf("\nhttp: {tls: {cert: %q, key: %[1]q}}", path))
	out, _ := r.command("serve", "--http", "0").CombinedOutput()
	if !strings.Contains(string(out), "http.tls") || strings.Contains(string(out), "Serving") {
		t.Errorf("with no certificate: %s", out)
	}
	client, key, url := certify(t, path), r.newKey("ann"), ""
	r.process = testenv.Launch(t, r.command("serve", "--http", "0"))
	r.process.Await(t, "print its URL", func() bool {
		url = regexp.MustCompile(`https://\S+/mcp`).FindString(r.process.Stderr())
		return url != ""
	})
	status, _ := knock(t, client, url, bearer(key))
	equal(t, "status", status, http.StatusOK)
	renewed := certify(t, path)
	eventually(t, "the new certificate is served", func() bool {
		response, err := renewed.Get(url)
		return err == nil && response.Body.Close() == nil
	})
}
