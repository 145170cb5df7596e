package oauth

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/zalando/go-keyring"

	"github.com/maitre-mcp/maitre/internal/config"
)

func sampleFile(r *rig, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	r.must(err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// The samples are what version 1 wrote, and never change. Their key protects nothing else.
func TestVersion1Samples(t *testing.T) {
	at := time.Date(2200, 1, 2, 3, 4, 5, 0, time.UTC)
	login := grant{
		ID: "login", Scopes: []string{"read", "write"}, Access: "access", Refresh: "refresh", RenewAt: at, Expires: at.Add(time.Minute),
		Client: client{
			Issuer: "https://id.example", TokenURL: "https://id.example/token", RevocationURL: "https://id.example/revoke",
			Resource: "https://mcp.example/mcp", RedirectURL: "http://127.0.0.1:1/callback",
			ID: "client", Method: authBasic, Secret: "secret", SecretExpires: at.Add(time.Hour), Registered: true,
		},
	}
	waiting := pending{Account: "account", Server: "notes", User: "ada", Grant: login, Verifier: "verifier", NamesIssuer: true}
	r := newRig(t, "")
	cfg, err := config.Parse("maitre.yaml", []byte("servers: {notes: {url: 'https://mcp.example/mcp', oauth: {issuer: 'https://id.example', client_id: client}}}"))
	r.must(err)
	r.cfg = cfg
	file := sampleFile(r, "v1/login.key")
	var rows struct{ ID, Login, Pending string }
	r.must(json.Unmarshal([]byte(sampleFile(r, "v1/rows.json")), &rows))
	r.must(keyring.Set(keyringService, "logins-SAMPLESAMPLESAMPLESAMPLE22", strings.Fields(file)[2]))
	inUTF16 := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(file)) {
		inUTF16 = append(inUTF16, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"the key itself":  file,
		"a keyring entry": sampleFile(r, "v1/keyring.key"),
		"from Notepad":    "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		"from PowerShell": string(inUTF16),
		"the key alone":   strings.Fields(file)[2],
	} {
		r.must(os.WriteFile(filepath.Join(r.dataDir, keyFileName), []byte(text), 0o600))
		a := r.process("ada")
		db, err := a.keeper.options.Store.Get(t.Context())
		r.must(err)
		r.must(db.SetLogin(t.Context(), rows.ID, rows.Login))
		r.has(a, "access")
		var got pending
		if err := a.keeper.unseal("pending", rows.Pending, &got); !reflect.DeepEqual(a.cachedGrant(), &login) || !reflect.DeepEqual(got, waiting) {
			t.Errorf("%s: read %+v and %+v: %v", name, a.cachedGrant(), got, err)
		}
	}
}

func TestNewerLoginsAreRefusedAndUntouched(t *testing.T) {
	for _, newer := range []string{"key", "row"} {
		r := newRig(t, "")
		a, path := r.process(""), filepath.Join(r.dataDir, keyFileName)
		r.logIn(a)
		begun := r.begin(a)
		db, err := a.keeper.options.Store.Get(t.Context())
		r.must(err)
		if newer == "key" {
			r.must(os.WriteFile(path, []byte("version 2\nsomething: else\n"), 0o600))
		} else {
			r.must(db.SetLogin(t.Context(), a.id, "v2:AAAA"))
		}
		state := func() []any {
			row, err := db.Login(t.Context(), a.id)
			file, fileErr := os.ReadFile(path)
			return []any{row, err, string(file), fileErr}
		}
		before := state()

		a = r.process("")
		_, status := a.Status(t.Context())
		_, begin := a.Begin(t.Context(), "http://127.0.0.1:1/callback", "binding")
		_, finish := a.keeper.Finish(t.Context(), begun, "binding")
		_, logout := a.Logout(t.Context())
		for _, err := range []error{status, begin, finish, logout, r.refuse(a, "", false)} {
			r.fails(err, "a newer release of maitre saved it")
			r.fails(err, "upgrade maitre")
		}
		if after := state(); !reflect.DeepEqual(before, after) {
			t.Errorf("with a newer %s, %v became %v", newer, before, after)
		}
	}
}

// Any other text would be taken for a key, and every login for another key's.
func TestDamagedKeyFileIsRefused(t *testing.T) {
	key := strings.Repeat("K", 52)
	for _, text := range []string{"", "version 1\n", "version one\n" + key, "version 1\n" + key[:20], "version 1\n" + key + "\n" + key, "\xff\x00\x00"} {
		if _, err := parseKeyFile([]byte(text)); err == nil || !strings.Contains(err.Error(), "empty or damaged") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func FuzzKeyFile(f *testing.F) {
	f.Add([]byte("version 1\n" + strings.Repeat("K", 52)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if key, err := parseKeyFile(data); err == nil && (len(key) < config.MinLoginKey || len(strings.Fields(key)) != 1) {
			t.Errorf("%q was taken for a key", key)
		}
	})
}
