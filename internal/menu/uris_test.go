package menu_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func collidingServers(t *testing.T) *menu.Menu {
	t.Helper()
	const widget = `{"name":"t","_meta":{"ui":{"resourceUri":"ui://app"},"ui/resourceUri":"ui://app","openai/outputTemplate":"ui://app"}}`
	a := catalog("a", wire.Resources, `{"uri":"file:///x","name":"n"}`, `{"uri":"ui://maitre.b/app","name":"n"}`)
	add(add(a, wire.Tools, widget), wire.Templates, `{"uriTemplate":"db://{table}/{id}{?q}","name":"n"}`)
	b := catalog("b", wire.Resources, `{"uri":"file:///x","name":"n"}`, `{"uri":"db://own/1","name":"n"}`)
	add(add(b, wire.Tools, widget), wire.Templates, `{"uriTemplate":"db://{t}/{key}","name":"n"}`, `{"uriTemplate":"log://{+path}","name":"n"}`)
	return build(servers(t, "a", "b", "C_1"), b, a)
}

func TestCollidingURIsStayReachable(t *testing.T) {
	m := collidingServers(t)
	equal(t, m.List(wire.Resources), `{"resources":[{"uri":"file:///x","name":"n"},{"uri":"ui://maitre.a/maitre.b/app","name":"n"},`+
		`{"uri":"file://maitre.b//x","name":"n"},{"uri":"db://own/1","name":"n"}]}`)
	equal(t, m.List(wire.Templates).Get("resourceTemplates").Items()[1].Get("uriTemplate"), `"db://maitre.b/{t}/{key}"`)
	equal(t, m.Tool("b-t").Definition.Get("_meta"), strings.ReplaceAll(string(m.Tool("a-t").Definition.Get("_meta")), "ui://", "ui://maitre.b/"))
	for uri, want := range map[string]string{
		"file:///x": "a file:///x", "file://maitre.b//x": "b file:///x", "ui://app": "a ui://app", "ui://maitre.b/app": "b ui://app",
		"db://t/1?q=2": "a db://t/1?q=2", "db://own/1": "b db://own/1", "db://maitre.b/t/1": "b db://t/1", "log://a/b": "b log://a/b",
		"db://maitre.b/{t}/{key}": "b db://{t}/{key}", "log://{+path}": "b log://{+path}",
		"db://t/1/2": " ", "file:///y": " ", "x://maitre.nobody/y": " ",
	} {
		if server, original, ok := m.Resource(uri); server+" "+original != want || ok != (want != " ") {
			t.Errorf("Resource(%q) = %q, %q, %v; want %q", uri, server, original, ok, want)
		}
	}
}

func TestOfferedURIsLeadBack(t *testing.T) {
	m := collidingServers(t)
	for _, server := range []string{"a", "b", "C_1"} {
		for _, uri := range []string{"file:///x", "db://t/1", "db://own/1", "urn:a:b", "/no/scheme", "a/b:c", "", "ui://maitre.b/app"} {
			if owner, original, _ := m.Resource(m.QualifyURI(server, uri)); owner != server || original != uri {
				t.Errorf("%q of %s came back as %q of %s", uri, server, original, owner)
			}
			offered := m.OfferURI(server, uri)
			if owner, original, ok := m.Resource(offered); ok && (owner != server || original != uri) || !ok && offered != uri {
				t.Errorf("%q of %s is offered as %q, which is %q of %s", uri, server, offered, original, owner)
			}
		}
	}
}

func TestOfferURIs(t *testing.T) {
	m := collidingServers(t)
	for method, form := range map[string]string{
		wire.ToolsCall: `{"content":[{"type":"resource_link","uri":"@"},{"type":"resource","resource":{"uri":"@"}},{"type":"text","text":"ui://app"}],` +
			`"structuredContent":{"uri":"ui://app"},"_meta":{"ui":{"resourceUri":"@"}}}`,
		wire.PromptsGet:    `{"messages":[{"content":{"type":"resource","resource":{"uri":"@"}}}]}`,
		wire.ResourcesRead: `{"contents":[{"uri":"@","text":""}]}`,
		wire.TasksResult:   `{"_meta":{"openai/outputTemplate":"@"}}`,
	} {
		result := wire.Value(strings.ReplaceAll(form, "@", "ui://app"))
		equal(t, m.OfferURIs("b", method, result, nil), strings.ReplaceAll(form, "@", "ui://maitre.b/app"))
		if same := m.OfferURIs("a", method, result, func(uri string) string { return uri }); &same[0] != &result[0] {
			t.Errorf("%s: an unchanged result was copied", method)
		}
	}
}

func TestTemplatesRouteURIsThatAreNotEscaped(t *testing.T) {
	for template, uri := range map[string]string{
		"users://{user-id}": "users://1", "mail://{address}": "mail://a@b.org", "notes://{title}": "notes://café",
		"file:///{+path}": "file:///my notes/a.txt", "log://{time}": "log://12:00",
	} {
		m := build(servers(t, "a"), catalog("a", wire.Templates, `{"uriTemplate":"`+template+`","name":"n"}`))
		if server, _, _ := m.Resource(uri); server != "a" {
			t.Errorf("%s does not lead to %s", uri, template)
		}
	}
}
