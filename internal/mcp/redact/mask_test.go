package redact

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Samples are joined from parts, so that scanners do not take this file for a leak.
const (
	github = "ghp" + "_16C7e42F292c6912E7710c838347Ae178B4a"
	jwt    = "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
)

// masked has «» around what must go.
var masked = []string{
	`{"user":"ann","password":"«hunter»","n":1}`,
	`{"apiKey":"«k»","X-Api-Key":"«k»","client_secret":"«s»","SecretString":"«s»","PGPASSWORD":"«p»","db_pass":"«p»"}`,
	`{"access_token":"«secret»","token":"«abc123»","githubToken":"«supersecretvalue»","token_type":"Bearer"}`,
	`{"headers":{"Authorization":["«Basic YTpi»"],"Accept":["a"],"Set-Cookie":"«a=b; c=d»"}}`,
	`[{"name":"DB_PASSWORD","value":"«x»"},{"name":"PORT","value":"80"},{"secret":{"value":"«x»"}},{"value":"y"}]`,
	`["mysql","--password","«x»","--host","db"]`,
	`{"max_tokens":100,"token_count":3,"page_token":"CiAKGjBpNDd2Nmp2","nextPageToken":"CiAKGjBpNDd2Nmp2","cursor":"eyJpZCI6MTIzNDU2Nzg5MH0"}`,
	`{"key":"PROJ-1234","token":"USDC","tokens":["a1b2c"],"public_key":"AAAAB3NzaC1yc2E","author":"Ann Lee","secret_name":"prod","pass":12}`,
	`{"password":null,"secret":false,"api_key":"","password_policy":"strict","passwd":"(hidden)","pwd":"/home/ann","signature":"f(x)"}`,
	`{"id":"3f2b8c1e-9d4a-4e7b-8a6c-1b2c3d4e5f60","sha":"da39a3ee5e6b4b0d3255bfef95601890afd80709","pkg":"sk-learn-tutorial-2024"}`,
	"connect to postgres://ann:«p@ss»@db:5432/app or redis://:«x»@cache, not http://host:8080/a@b or ssh://git@host",
	"https://«" + github + "»@github.com/a/b.git",
	"GET /a?page=2&access_token=«abc»&key=name&sig=«a1b2c3d4e5f6g7h8%3D»&pageToken=a1b2c3d4e5f6g7h8 HTTP/1.1",
	"https://hooks.slack.com/services/«T000/B000/XXXX» is the hook",
	"PGPASSWORD=«a&b» psql -h db; export API_KEY='«x y»'; run --token «a1b2c3» --password=«x» --no-password db --max-tokens 5",
	"Server=db;Password=«x1»;Database=app",
	"db:\n  password: «correct horse»\n  user: ann\n  secret: ${SECRET}\n",
	`curl -H "Authorization: «Bearer abc»" -d '{"password": "«a\"b»", "user": "ann"}'`,
	"rejected Bearer «abc123def», and the bearer of bad news",
	"log in with password «hunter2» or the password is «s3cret!»; reset password for ann; if password == x",
	"Use «" + github + "». Or «" + jwt + "», «AKIA" + "IOSFODNN7EXAMPLE», «xoxb" + "-1234567890-abcdefghij» and «sk" + "-ant-api03-abcdefghijkl»",
	"-----BEGIN RSA PRIVATE" + " KEY-----«\nMIIEow\n»-----END RSA PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\nMIIC\n",
	"unexpected token: EOF at line 3; Basic arithmetic; key: value; token 2024",
}

var marked = regexp.MustCompile(`(?s)«.*?»`)

func unmarked(sample string) string { return strings.NewReplacer("«", "", "»", "").Replace(sample) }

func TestMask(t *testing.T) {
	for _, sample := range masked {
		text, want := unmarked(sample), marked.ReplaceAllString(sample, Blank)
		if got := Mask(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if again := Mask(want); again != want {
			t.Errorf("masked twice: %s", again)
		}
		for range 2 { // in a text block, and in one that holds JSON
			text, want = string(wire.Array(wire.String(text))), string(wire.Array(wire.String(want)))
			if got, _ := New().Masking().Body(wire.Value(text), false, math.MaxInt); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
	if got, want := New().Masking().JSON(wire.Value(`{"password":1234,"token":5}`)), `{"password":"[redacted]","token":5}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestACutLeavesNoPartOfAPassword(t *testing.T) {
	const body = `{"password":"QQQQ","text":"{\"api_key\":\"QQ\\nQQ\"}","url":"pg://a:QQQQ@db","env":"{\"a\":1}\nDB_PASSWORD=QQQQ\n","otp":9999}`
	for limit := range len(body) {
		if got, _ := New().Masking().Body(wire.Value(body), false, limit); strings.ContainsAny(got, "Q9") {
			t.Fatalf("at %d: %s", limit, got)
		}
	}
}

func TestIsCredential(t *testing.T) {
	for setting, want := range map[string]bool{
		"PGPASSWORD=postgres": false, "PASSWORD=password1": false, "PASSWORD=my-app-db": false, "PASSWORD=Tr0ub4dor&3": true,
		"API_TOKEN=super-secret-token": true, "MAPS_KEY=a1b2c3d4e5f6g7h8": true, "ANY=" + github: true,
		"TEAM_KEY=my-project-2024-q1": false, "SECRET_NAME=prod-db-password-2024": false, "AUTH_MODE=client_credentials": false,
		"DATABASE_ID=3f2b8c1e9d4a4e7b8a6c1b2c3d4e5f60": false, "PUBLIC_KEY=a1b2c3d4e5f6g7h8": false, "GOOGLE_CREDENTIALS=/etc/keys/google.json": false,
	} {
		if name, value, _ := strings.Cut(setting, "="); IsCredential(name, value) != want {
			t.Errorf("%s: want %t", setting, want)
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, sample := range masked {
		f.Add(unmarked(sample), uint8(40))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		r := New().Masking()
		if got := Mask(text); got != text && !strings.Contains(got, Blank) {
			t.Errorf("changed without a mark: %q", got)
		}
		r.Brief(text, int(limit))
		bodies := []wire.Value{wire.String(text)}
		if body, err := wire.Validate([]byte(text)); err == nil {
			bodies = append(bodies, body)
		}
		for _, body := range bodies {
			if _, err := wire.Validate(r.JSON(body)); err != nil {
				t.Errorf("%s: %v", r.JSON(body), err)
			}
			if got, _ := r.Body(body, false, int(limit)); len(got) > int(limit) {
				t.Errorf("cut to %q", got)
			}
		}
	})
}

func BenchmarkMask(b *testing.B) {
	small := wire.Value(`{"content":[{"type":"text","text":"hello"}],"isError":false}`)
	for name, body := range map[string]wire.Value{"small": small, "prose": ordinaryResult, "names": wire.String(strings.Repeat("pwd=/a/", 10_000))} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				New().Masking().Body(body, false, math.MaxInt)
			}
		})
	}
}
