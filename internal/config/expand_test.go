package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

func TestVariables(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "key"), "from a file\n")
	t.Setenv("SET", "v")
	t.Setenv("EMPTY", "")
	t.Setenv("TRICKY", "${SET}")
	for text, want := range map[string]string{
		"a${SET}b${env:SET}": "avbv", "${EMPTY}": "", "${EMPTY:-d}": "d", "${NO_SUCH:-${SET}}": "v", "${NO_SUCH:-{}}": "{}",
		"$${SET}": "${SET}", "$SET $$ ${": "$SET $$ ${", "${TRICKY}": "${SET}", "${file:key}": "from a file",
	} {
		s := parse(t, filepath.Join(dir, "m.yaml"), "servers: {a: {command: x, args: ['"+text+"']}}").Servers[0]
		equal(t, s.Args[0], want)
		equal(t, s.Unusable, nil)
	}
}

func TestAnUnsetVariableStopsOnlyItsServer(t *testing.T) {
	c := parse(t, "m.yaml", `servers:
  a: {url: "${NO_SUCH_URL}", headers: {K: "${NO_SUCH_KEY}"}}
  b: {command: x, env_file: absent.env}
  c: {command: "${NO_SUCH:-}"}
  d: {command: x}`)
	mentions(t, c.Server("a").Unusable, "m.yaml:2:12: servers.a.url: the variable NO_SUCH_URL is not set")
	mentions(t, c.Server("a").Unusable, "NO_SUCH_KEY")
	mentions(t, c.Server("b").Unusable, "absent.env")
	mentions(t, c.Server("c").Unusable, "empty")
	equal(t, c.Server("d").Unusable, nil)
}

func withEnvFile(t *testing.T, text string) *Server {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".env"), text)
	return parse(t, filepath.Join(dir, "m.yaml"),
		`servers: {a: {command: x, env_file: .env, pass_env: [PASSED, NO_SUCH], env: {OWN: "${A:-}!"}}}`).Servers[0]
}

func TestEnvFile(t *testing.T) {
	t.Setenv("PASSED", "p")
	s := withEnvFile(t, "\ufeff# c\r\nexport A = 1 # c\r\nB=\"x\\n\\\"${A}\" # c\nC='${A}\n#'\nD=a#b=c\nE=\nOWN=lost")
	equal(t, s.Env, map[string]string{"A": "1", "B": "x\n\"1", "C": "${A}\n#", "D": "a#b=c", "E": "", "OWN": "1!", "PASSED": "p"})
	for _, text := range []string{"A=1\nhunter22\nB=2", "A=1\nB=\"hunter22", "A=1\nB='a'hunter22"} {
		err := withEnvFile(t, text).Unusable
		mentions(t, err, ".env:2: ")
		equal(t, strings.Contains(err.Error(), "hunter22"), false)
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export A=1 # c\nB=\"x\\n${A:-y}\"\nC='z'")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file:") {
			t.Skip("it could name any file on this machine")
		}
		for name := range withEnvFile(t, text).Env {
			if name == "" || strings.ContainsAny(name, "= \n") {
				t.Errorf("bad name %q", name)
			}
		}
	})
}

func TestRedact(t *testing.T) {
	t.Setenv("OPAQUE", `open "sesame"`)
	t.Setenv("FOLDER", "/srv/notes/2026/archive")
	c := parse(t, "", `servers:
  a:
    command: x
    args: ["${OPAQUE}", "${FOLDER}", "${HOME}", --api-key, flagged, --token=joined, "postgres://me:dbpass@db/app", --port, 8080]
    env: {DEBUG: 1, USE_AUTH: true, MODE: production, MAX_TOKENS: 4096, API_KEY: abcdef, KEY_FILE: /etc/key, AWS_SECRET: /slashed, X: a1b2c3d4e5f6g7h8}
  b:
    url: https://me:p%40ss@host/mcp?api_key=in+query&format=json
    headers: {Authorization: Bearer borne, Accept: application/json}`)
	for name, secrets := range map[string][]string{
		"a": {`open "sesame"`, `open \"sesame\"`, "open+%22sesame%22", "flagged", "joined", "dbpass", "abcdef", "/slashed", "a1b2c3d4e5f6g7h8"},
		"b": {"p@ss", "p%40ss", "in query", "in+query", "borne", "bWU6cEBzcw=="},
	} {
		for _, secret := range secrets {
			equal(t, c.Server(name).Redact("<"+secret+">"), "<[redacted]>")
		}
		plain := "1 true production 4096 8080 /etc/key /srv/notes/2026/archive application/json Bearer " + fsutil.HomeDir()
		equal(t, c.Server(name).Redact(plain), plain)
	}
}

func TestIdentity(t *testing.T) {
	identity := func(entry string) string { return parse(t, "", "servers: {"+entry+"}").Servers[0].Identity() }
	equal(t, identity("a: {command: x, env: {A: 1, B: 2}}"), identity("a: {command: x, env: {B: 2, A: 1}, prefix: p, timeout: 1s}"))
	seen := map[string]bool{}
	for _, entry := range []string{
		"a: {command: x}", "b: {command: x}", "a: {command: x, args: [a b]}", "a: {command: x, args: [a, b]}", "a: {catalog: x}",
		"a: {command: x, env: {A: 1}}", "a: {command: x, cwd: y}", "a: {url: 'http://x'}", "a: {url: 'http://x', headers: {A: 1}}",
	} {
		equal(t, seen[identity(entry)], false)
		seen[identity(entry)] = true
	}
}

func TestFind(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "APPDATA", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("MAITRE_CONFIG", "")
	t.Chdir(t.TempDir())
	finds := func(flag string, skip bool, want string) {
		t.Helper()
		got, err := Find(flag, skip)
		equal(t, err, nil)
		equal(t, got, want)
	}
	write(t, "maitre.yml", "")
	_, err := Find("", true)
	mentions(t, err, "working folder is not used")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	own := filepath.Join(home, "maitre", "maitre.yaml")
	write(t, own, "")
	finds("", true, own)
	finds("", false, "maitre.yml")
	t.Setenv("MAITRE_CONFIG", "env.json")
	finds("", false, "env.json")
	finds("flag.toml", false, "flag.toml")
}

func TestDataDir(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	for _, test := range [][3]string{{"", "", filepath.Join(dir, "maitre")}, {"", dir, dir}, {dir, "other", dir}} {
		t.Setenv("MAITRE_DATA_DIR", test[1])
		got, err := DataDir(test[0])
		equal(t, err, nil)
		equal(t, got, test[2])
	}
}

func TestLookupsSurviveAnEmptyEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "" {
			t.Setenv(name, "")
		}
	}
	if dir, err := DataDir(""); !filepath.IsAbs(dir) {
		mentions(t, err, "--data-dir") // a user whom the system does not know either
	}
	if path, err := Find("", true); !filepath.IsAbs(path) {
		mentions(t, err, "--config")
	}
}
