package calllog_test

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestEveryEndingIsLogged(t *testing.T) {
	u := newUser(t, legacy)
	u.server.Define(`{"name":"strict","inputSchema":{"type":"object","required":["n"]}}`, fixture.Returns(`{"content":[{"type":"text","text":"no n"}],"isError":true}`)).
		Define(`{"name":"needy","inputSchema":{"type":"object","properties":{"_id":{}},"required":["_id"]}}`, fixture.Echo).
		Tool("broken", func(r *fixture.Request) { r.Fail(-32000, "it broke") }).Tool("hang", fixture.Hang).
		Tool("huge", func(r *fixture.Request) { r.ReplyText(strings.Repeat("é", 1<<20)) })
	u.configure("max_body: 1KiB", "tools: {echo: {name: say}}")
	s := u.serve(legacy)
	s.CallTool("say", `{"n":12345678901234567890}`)
	for _, name := range []string{"strict", "strict", "needy", "broken", "typo", "huge"} {
		s.CallTool(name, "{}")
	}
	s.CallTool("say", "[]")
	hanging := s.Start("tools/call", rawclient.ToolParams("hang", "{}"))
	u.await("the call to arrive", func() bool { return u.server.Mentions(`"name":"hang","arguments"`) })
	hanging.Cancel()
	u.await("the log", func() bool { return len(u.calls()) == 9 })
	u.expect(u.calls(),
		[]string{`"server":"s","tool":"say","status":"ok"`, `"original":"echo"`, `"arguments":{"n":12345678901234567890}`, `"bad_arguments":false`, `!"client":""`, `!"version":""`},
		[]string{`"status":"error"`, `"error":"no n"`, `"bad_arguments":true`, `"after":"say","after_failed":false,"repeated":false`},
		[]string{`"after":"strict","after_failed":true,"repeated":true`},
		[]string{`"status":"error"`, `"error":"the hidden parameter`},
		[]string{`"status":"error"`, "it broke"},
		[]string{`"server":"","tool":"typo","status":"error"`, "unknown tool"},
		[]string{`"status":"ok"`, `"result_size":2097`, `"result_cut":true`, `"result":"{`, `é","door"`},
		[]string{"must be an object"},
		[]string{`"tool":"hang","status":"error"`, "cancelled"})
	u.expect(u.calls("--status", "ok", "--limit", "1"), []string{"huge"})
	u.expect(u.calls("--server", "s", "--search", "IT BROKE", "--since", "1d"), []string{"broken"})
	u.expect(u.calls("--tool", "strict", "--limit", "5"), nil, nil)
	u.expect(slices.Concat(u.calls("--until", "1h"), u.calls("--client", "x"), u.calls("--profile", "x")))
}

func TestACallWithQuestionsIsOneCall(t *testing.T) {
	for _, server := range []string{legacy, rpc.Modern} {
		u := newUser(t, server)
		u.server.Tool("ask", fixture.Asks("elicitation/create", `{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`))
		s := u.serve(rpc.Modern)
		s.CallTool("ask", "{}")
		s.stop()
		u.expect(u.calls(), []string{"accept", `"status":"ok"`})
	}
}

func TestSecretsAndHiddenValuesReachNoFile(t *testing.T) {
	u := newUser(t, legacy)
	const secret = `s3cr"et/k<y-value`
	u.server.Define(`{"name":"find","inputSchema":{"type":"object","properties":{"q":{},"user":{},"page":{},"dir":{},"_tenant":{}}}}`, fixture.Echo).
		Define(`{"name":"fail","inputSchema":{"type":"object","properties":{"user":{}}}}`, func(r *fixture.Request) { r.Fail(-32000, secret+" for "+r.Arg("user").Text()) })
	u.configure("", `headers: {X-Api-Key: '`+secret+`'}, params: {user: {value: alice-the-user}, page: {value: 1}, dir: {value: "."}}`)
	s := u.serve(legacy)
	s.Request("tools/call", `{"name":"find","arguments":{"q":"v1.1","USER":"mallory-the-user"},"_meta":{"maitre/params":{"_tenant":"acme-tenant"}}}`)
	s.CallTool("echo", rpc.F(`{"key":%s}`, rpc.Quote(secret)))
	s.CallTool("fail", "{}")
	s.CallTool("typo", `{"_tenant":"acme-tenant"}`)
	s.stop()
	u.expect(u.calls(),
		[]string{`"arguments":{"q":"v1.1","USER":"(hidden)"}`, `\"user\":\"[redacted]\"`, `\"page\":1`, `\"q\":\"v1.1\"`},
		[]string{`"arguments":{"key":"[redacted]"}`, `{\"key\":\"[redacted-by-maitre]\"}`},
		[]string{"[redacted-by-maitre] for [redacted]"},
		[]string{"(hidden)"})
	files, _ := filepath.Glob(filepath.Join(u.data, "maitre.db*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for _, text := range []string{"s3cr", "-the-user", "acme-tenant"} {
			if bytes.Contains(content, []byte(text)) {
				t.Errorf("%s holds %q", file, text)
			}
		}
	}
}

func TestSettingsFollowTheFile(t *testing.T) {
	u := newUser(t, legacy)
	if out := u.log(); out != "No calls found.\n" {
		t.Errorf("got %q", out)
	}
	if _, err := os.Stat(filepath.Join(u.data, "maitre.db")); err == nil {
		t.Error("reading the log made a database")
	}
	s := u.serve(legacy)
	s.CallTool("echo", `{"a":1}`)
	for i, log := range []string{"enabled: false", "bodies: false"} {
		u.configure(log, "tools: {echo: {description: New.}}")
		u.await("the reload", func() bool { return strings.Count(s.stderr.String(), "reloaded") > i })
		s.CallTool("echo", `{"a":22}`)
	}
	s.stop()
	calls := u.calls()
	u.expect(calls, []string{`"arguments":{"a":1}`}, []string{`!"arguments":`, `!"result":`, `"arguments_size":8`, "!" + string(calls[0].Get("version"))})
}

func TestFormatsKeepTextAsText(t *testing.T) {
	u := newUser(t, legacy)
	followed := &testenv.Buffer{}
	follower := u.command("log", "--follow", "--csv")
	follower.Stdout = followed
	u.must(follower.Start())
	defer func() { _, _ = follower.Process.Kill(), follower.Wait() }()
	u.serve(legacy).CallTool("=1+1", `{"a":"x,\ny"}`)
	u.await("the first call", func() bool { return strings.Contains(followed.String(), "=1+1") })
	u.serve(legacy).Request("tools/call", `{"name":"\u001b[2J"}`)
	u.await("the second call", func() bool { return strings.Contains(followed.String(), "[2J") })
	rows, err := csv.NewReader(strings.NewReader(followed.String())).ReadAll()
	if err != nil || len(rows) != 3 || rows[1][slices.Index(rows[0], "tool")] != "'=1+1" || rows[1][slices.Index(rows[0], "arguments")] != `{"a":"x,\ny"}` {
		t.Errorf("got %q, %v", rows, err)
	}
	if text := u.log(); strings.Contains(text, "\x1b") || !strings.Contains(text, `\x1b[2J`) || strings.Count(text, "\n") != 3 {
		t.Errorf("got %q", text)
	}
	for _, flag := range []string{"--status=failed", "--since=soon", "--limit=-1"} {
		cmd := u.command("log", flag)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), flag[:7]) {
			t.Errorf("%s: %v, %s", flag, cmd.ProcessState, out)
		}
	}
}
