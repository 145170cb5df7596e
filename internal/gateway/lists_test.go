package gateway_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func sayName(r *fixture.Request) { r.ReplyText(r.Params.Get("name").Text()) }

// reachesAll expects legal, unique names that lead to the server's tools in order.
func reachesAll(t *testing.T, c *rawclient.Client, originals []string) {
	t.Helper()
	legal := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,50}$`)
	names := field(listTools(t, c), "name")
	if len(names) != len(originals) {
		t.Fatalf("want %d tools, got %q", len(originals), names)
	}
	for i, name := range names {
		if !legal.MatchString(name) || slices.Index(names, name) != i {
			t.Errorf("%q is illegal or repeated", name)
		}
		equal(t, "tool behind "+name, c.CallTool(name, "{}").Text(), originals[i])
	}
}

func TestFault1_1_PrefixMakesNameTooLong(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		originals := []string{strings.Repeat("t", 39) + "a", strings.Repeat("t", 39) + "b", "a.b", "a/b", "a_b", "поиск"}
		s := r.add(strings.Repeat("s", 30), legacyStdio).SetList("tools/list")
		for _, name := range originals {
			s.Tool(name, sayName)
		}
		first := r.connect(legacyStdio)
		reachesAll(t, first, originals)
		equal(t, "names in a second run", toolNames(t, r.connect(legacyStdio)), toolNames(t, first))
	})
}

func TestFault1_2_OneLongName(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).SetList("tools/list")
		originals := []string{strings.Repeat("long", 17) + "xx"}
		for i := range 20 {
			originals = append(originals, fmt.Sprint("short", i))
		}
		for _, name := range originals {
			s.Tool(name, sayName)
		}
		c := r.connect(legacyStdio)
		reachesAll(t, c, originals)
		equal(t, "a short name", field(listTools(t, c), "name")[1], "s-short0")
		eventually(t, "the long name is reported", func() bool { return strings.Contains(r.stderr(), originals[0]) })
	})
}

func numbered(format string, count int) (entries []rpc.JSON) {
	for i := range count {
		entries = append(entries, rpc.F(format, i))
	}
	return entries
}

const numberedTool = `{"name":"t%d","inputSchema":{"type":"object"}}`

func TestFault8_1_OnlyPageOneIsRead(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := fixture.New(back.Revision).
			SetList("tools/list", numbered(numberedTool, 5)...).
			SetList("prompts/list", numbered(`{"name":"p%d"}`, 5)...).
			SetList("resources/list", numbered(`{"name":"r","uri":"test://r/%d"}`, 5)...).
			SetList("resources/templates/list", numbered(`{"name":"r","uriTemplate":"test://t/%d/{x}"}`, 5)...)
		s.PageSize = 2
		r.attach("s", s, back.Transport)
		c := r.connect(front)
		equal(t, "tools", toolNames(t, c), "s-t0 s-t1 s-t2 s-t3 s-t4")
		lists := map[string]string{"prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates"}
		for method, key := range lists {
			equal(t, method, len(succeeds(t, c.Request(method, "")).Get(key).Items()), 5)
		}
	})
}

func TestFault8_1_EmptyCursorIsNotTheEnd(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", modernStdio).Handle("tools/list", func(q *fixture.Request) {
			if q.Params.Get("cursor") == "" {
				q.Reply(rpc.F(`{"tools":[`+numberedTool+`],"nextCursor":""}`, 0))
			} else {
				q.Reply(rpc.F(`{"tools":[`+numberedTool+`]}`, 1))
			}
		})
		equal(t, "tools", toolNames(t, r.connect(legacyStdio)), "s-t0 s-t1")
	})
}

func TestFault8_1_PartialReadPrunesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var broken, failed atomic.Bool
		s := fixture.New(legacy).SetList("tools/list", numbered(numberedTool, 5)...).Tool("echo", fixture.Echo)
		s.PageSize = 2
		r.attach("s", s, overStdio).Handle("tools/list", func(q *fixture.Request) {
			if broken.Load() && q.Params.Get("cursor") != "" {
				q.Fail(-32603, "the database is away")
				failed.Store(true)
			} else {
				q.Default()
			}
		})
		c := r.connect(legacyStdio)
		whole := toolNames(t, c)
		broken.Store(true)
		s.Announce(toolsChanged, "")
		eventually(t, "the second page has failed", failed.Load)
		for range 20 {
			echoes(t, c, "s-echo")
		}
		equal(t, "tools", toolNames(t, c), whole)
	})
}

func TestFault8_2_CursorNeverAdvances(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		page := rpc.Array(numbered(numberedTool, 8)...)
		stuck := r.add("stuck", legacyStdio).Handle("tools/list", fixture.Returns(rpc.F(`{"tools":%s,"nextCursor":"again"}`, page)))
		r.add("endless", legacyStdio).Handle("tools/list", func(q *fixture.Request) {
			q.Reply(rpc.F(`{"tools":[`+numberedTool+`],"nextCursor":"after %s"}`, 0, q.ID))
		}).Off = true
		names := toolNames(t, r.connect(legacyStdio))
		equal(t, "tools of the stuck server", strings.Count(names, "stuck-"), 8)
		equal(t, "tools of the endless server", strings.Count(names, "endless-"), 1)
		equal(t, "pages read", len(stuck.Received("tools/list")), 2)
	})
}

func TestFault8_3_ClientsIgnoreOurCursor(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := fixture.New(legacy).SetList("tools/list", numbered(numberedTool, 301)...)
		s.PageSize = 30
		r.attach("s", s, overHTTP)
		list := succeeds(t, r.connect(legacyHTTP).Request("tools/list", ""))
		equal(t, "tools", len(list.Get("tools").Items()), 301)
		equal(t, "cursor", list.Get("nextCursor"), "")
	})
}

// announce waits until maitre is listening to the server, and notifies it once.
func announce(t *testing.T, s *fixture.Server, method string, params rpc.JSON) {
	t.Helper()
	eventually(t, "maitre listens for "+method, func() bool { return s.Announce(method, params) > 0 })
}

func TestFault8_4_ListChangesAreAnnounced(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := r.add("s", back)
		c := r.connect(front)
		equal(t, "listChanged", c.Opening.Result.Get("capabilities", "tools", "listChanged"), "true")
		equal(t, "the first list", toolNames(t, c), "s-echo")
		var subscription rpc.JSON
		if front.Revision == modern {
			subscription = listen(t, c, `{"toolsListChanged":true}`).Request.ID
		}
		announce(t, s.SetList("prompts/list", `{"name":"p"}`), "notifications/prompts/list_changed", "")
		eventually(t, "the prompt is listed", func() bool { return c.Request("prompts/list", "").Raw.Contains("s-p") })

		before := len(c.Received(toolsChanged))
		announce(t, s.Tool("added", fixture.Echo), toolsChanged, "")
		eventually(t, "the client is told", func() bool { return len(c.Received(toolsChanged)) > before })
		equal(t, "the list once the client is told", toolNames(t, c), "s-echo s-added")
		equal(t, "subscription id", c.Received(toolsChanged)[before].Params.Get("_meta", rpc.MetaSubscription), subscription)
		echoes(t, c, "s-added")
		if front.Revision == modern {
			equal(t, "changes not asked for", len(c.Received("notifications/prompts/list_changed")), 0)
		} else {
			awaitMessage(t, &c.Transcript, "notifications/prompts/list_changed")
		}
	})
}

func TestFault10_4_InstructionsReachTheFirstClient(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		for _, name := range []string{"a", "b"} {
			s := fixture.New(back.Revision)
			s.Instructions = "Server " + name + ` says "look first".`
			r.attach(name, s, back.Transport)
		}
		got := r.connect(front).Opening.Result.Get("instructions").Text()
		if a, b := strings.Index(got, `Server a says "look first".`), strings.Index(got, `Server b says "look first".`); a < 0 || b < a {
			t.Errorf("instructions: %q", got)
		}
	})
}

func TestInvalidToolHarmsNoOther(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		bad := r.add("bad", legacyStdio)
		for _, tool := range []rpc.JSON{
			`7`, `null`, `{}`, `{"name":7,"inputSchema":{"type":"object"}}`, `{"name":"no_schema"}`,
			`{"name":"untyped","inputSchema":{}}`, `{"name":"text","inputSchema":"object"}`,
			`{"name":"described","description":7,"inputSchema":{"type":"object"}}`,
			`{"name":"array_out","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`,
		} {
			bad.Define(tool, fixture.Echo)
		}
		r.add("good", legacyStdio)
		c := r.connect(front)
		findTool(t, c, "good-echo") // the audit holds the whole list to the schema
		echoes(t, c, "good-echo")
		echoes(t, c, "bad-echo")
	})
}

func TestCacheHints(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, revision, scope, wantScope string
		wantFresh                        bool
	}{
		{"all public", modern, "public", "public", true},
		{"one private", modern, "private", "private", true},
		{"one legacy", legacy, "", "private", false},
	} {
		runInBubble(t, test.name, func(t *testing.T, r *rig) {
			long, short := fixture.New(modern), fixture.New(test.revision)
			long.TTL, long.CacheScope, short.TTL, short.CacheScope = 3600000, "public", 600000, test.scope
			r.attach("long", long, overHTTP).SetList("resources/list", `{"name":"r","uri":"test://r"}`).
				Handle("resources/read", readAs("long"))
			r.attach("short", short, overHTTP)
			c := r.connect(modernHTTP)
			list := succeeds(t, c.Request("tools/list", ""))
			if ttl := list.Get("ttlMs").Int(); ttl > short.TTL || (ttl > 0) != test.wantFresh {
				t.Errorf("ttlMs is %d", ttl)
			}
			equal(t, "scope", list.Get("cacheScope").Text(), test.wantScope)
			equal(t, "a resource's own ttlMs", succeeds(t, c.Request("resources/read", `{"uri":"test://r"}`)).Get("ttlMs"), "3600000")

			old := r.connect(legacyHTTP)
			listTools(t, old)
			succeeds(t, old.Request("resources/read", `{"uri":"test://r"}`))
			equal(t, "a legacy client got hints", old.Mentions("ttlMs") || old.Mentions("cacheScope"), false)
		})
	}
}
