package real

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// listKeys gives the member of each list's result that holds its items.
var listKeys = map[string]string{
	"tools": "tools", "prompts": "prompts", "resources": "resources", "resources/templates": "resourceTemplates",
}

// A view is all that a client learned of one server.
type view struct {
	instructions string
	items        map[string][]object // by kind
	steps        []step
	replies      []reply
}

// direct runs the server's steps with no maitre between.
func direct(t *testing.T, c client, s npmServer, w workspace, answers bool) view {
	t.Helper()
	j := job{Command: s.command, Answers: answers, Root: w.uri()}
	for name, value := range s.env {
		j.env = append(j.env, name+"="+value)
	}
	for _, kind := range s.lists {
		j.Steps = append(j.Steps, list(kind))
	}
	j.Steps = append(j.Steps, s.steps...)
	got := steady(c.run(t, j), w)
	v := view{instructions: got.Instructions, items: map[string][]object{}, steps: s.steps, replies: got.Replies[len(s.lists):]}
	for i, kind := range s.lists {
		v.items[kind] = items(t, kind, got.Replies[i])
	}
	return v
}

func items(t *testing.T, kind string, r reply) []object {
	t.Helper()
	if r.Error != "" {
		t.Fatalf("%s/list: %s", kind, r.Error)
	}
	return convert[[]object](r.Result[listKeys[kind]])
}

// varying matches what the servers themselves change from run to run.
var varying = regexp.MustCompile(strings.Join([]string{
	`\w{3} \w{3} \d\d \d{4} \d\d:\d\d:\d\d`, // a file's times
	`created at [^"]+`,                      // when a resource was made
	`session (undefined|[0-9a-f-]{36})`,     // none on stdio
}, "|"))

// steady removes from a transcript what differs between any two runs.
func steady(got transcript, w workspace) transcript {
	for _, r := range got.Replies {
		if meta, _ := r.Result["_meta"].(object); meta["io.modelcontextprotocol/related-task"] != nil {
			meta["io.modelcontextprotocol/related-task"] = "…"
		}
	}
	text := strings.ReplaceAll(encode(got), string(w), "/workspace")
	return convert[transcript](rawJSON(varying.ReplaceAllString(text, "…")))
}

type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// withoutEra removes the fields that 2026-07-28 adds to every result. The npm
// servers are older, so a client that reaches them directly gets none.
func withoutEra(r reply) reply {
	r = convert[reply](r)
	for _, key := range []string{"resultType", "ttlMs", "cacheScope"} {
		delete(r.Result, key)
	}
	if meta, ok := r.Result["_meta"].(object); ok {
		delete(meta, "io.modelcontextprotocol/serverInfo")
		if len(meta) == 0 {
			delete(r.Result, "_meta")
		}
	}
	return r
}

// uncite gives the tools that a text cites their own names again.
func uncite(text, server string, tools []object) string {
	for _, tool := range tools {
		name := tool["name"].(string)
		text = strings.ReplaceAll(text, server+"-"+name, name)
	}
	return text
}

// asOffered returns a server's item as maitre should list it, citations aside.
func asOffered(kind, server string, item object, c client) object {
	item = convert[object](item)
	if kind == "tools" || kind == "prompts" {
		item["name"] = server + "-" + item["name"].(string)
	}
	if c.revision == modern {
		delete(item, "execution") // that revision has no such field
	}
	return item
}

// compareList checks that maitre lists the servers' items, in their order, and no others.
func compareList(t *testing.T, kind string, got []object, c client, servers []npmServer, views []view) {
	t.Helper()
	var want []object
	for i, s := range servers {
		for _, item := range views[i].items[kind] {
			want = append(want, asOffered(kind, s.name, item, c))
		}
	}
	if !slices.Equal(names(got), names(want)) {
		t.Errorf("%s/list names\n got %v\nwant %v", kind, names(got), names(want))
		return
	}
	for i, item := range got {
		if c.revision == modern {
			delete(item, "execution")
		}
		gotText, wantText := encode(item), encode(want[i])
		for k, s := range servers {
			tools := views[k].items["tools"]
			gotText, wantText = uncite(gotText, s.name, tools), uncite(wantText, s.name, tools)
		}
		if gotText != wantText {
			t.Errorf("%s/list: %s\n got %s\nwant %s", kind, item["name"], gotText, wantText)
		}
	}
}

func names(items []object) []string {
	var out []string
	for _, item := range items {
		out = append(out, item["name"].(string))
	}
	return out
}

func compareReply(t *testing.T, c client, s step, got, want reply) {
	t.Helper()
	if c.revision == modern {
		got, want = withoutEra(got), withoutEra(want)
	}
	if encode(got) != encode(want) {
		t.Errorf("%s\n    got %.1500s\ndirectly %.1500s", s, encode(got), encode(want))
	}
}
