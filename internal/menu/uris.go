package menu

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// qualifier starts the part of a URI that names a server, as in ui://maitre.clock/app.html.
const qualifier = "maitre."

// A uriTable knows which server each URI belongs to.
type uriTable struct {
	labels    map[string]string // server, by its label in a qualified URI
	servers   map[string]string // server, by listed URI, widget URI or a template's text
	templates templateIndex
}

func newURITable(servers []*config.Server) uriTable {
	table := uriTable{labels: map[string]string{}, servers: map[string]string{}}
	for _, server := range servers {
		table.labels[label(server.Name)] = server.Name
	}
	return table
}

// offerURIs claims the section's URIs, and qualifies those that an earlier server has.
func (b *builder) offerURIs(s *section) {
	table, server := &b.menu.uris, s.server.Name
	claim := uriEdit(func(uri string) string { return table.claim(server, uri, false) })
	widgets := widgetEdit(claim)
	for _, e := range s.entries[wire.Resources] {
		e.update("uri", claim)
		e.update("_meta", widgets)
	}
	for _, e := range s.entries[wire.Tools] {
		e.update("_meta", widgets)
	}
	var templates []*template
	for _, e := range s.entries[wire.Templates] {
		parsed := newTemplate(server, e.original)
		templates = append(templates, parsed)
		shadowed := table.templates.first(parsed.sample) != nil
		e.update("uriTemplate", uriEdit(func(text string) string {
			return table.claim(server, text, shadowed)
		}))
	}
	table.templates.add(templates)
}

// claim returns the URI under which a server's URI is offered.
func (t *uriTable) claim(server, uri string, shadowed bool) string {
	_, _, looksQualified := t.unqualify(uri)
	if owner, taken := t.servers[uri]; shadowed || looksQualified || taken && owner != server {
		return qualify(server, uri)
	}
	t.servers[uri] = server
	return uri
}

// Resource returns the server behind a URI or a template that clients see, and the URI as that server knows it.
func (m *Menu) Resource(uri string) (server, original string, ok bool) {
	// This form comes first, so that no server can list its way into another's URIs.
	server, original, ok = m.uris.unqualify(uri)
	if ok {
		return server, original, true
	}
	server, ok = m.uris.servers[uri]
	if ok {
		return server, uri, true
	}
	if t := m.uris.templates.first(uri); t != nil {
		return t.server, uri, true
	}
	return "", "", false
}

// OfferURI returns a server's URI as clients see it: unchanged, unless it would lead elsewhere.
func (m *Menu) OfferURI(server, uri string) string {
	if owner, original, ok := m.Resource(uri); ok && (owner != server || original != uri) {
		return qualify(server, uri)
	}
	return uri
}

// QualifyURI returns the form of a URI that names its server, which Resource reverses.
func (m *Menu) QualifyURI(server, uri string) string { return qualify(server, uri) }

func qualify(server, uri string) string {
	scheme, rest := cutScheme(uri)
	return scheme + qualifier + label(server) + "/" + rest
}

func (t *uriTable) unqualify(uri string) (server, original string, ok bool) {
	scheme, rest := cutScheme(uri)
	rest, qualified := strings.CutPrefix(rest, qualifier)
	name, rest, complete := strings.Cut(rest, "/")
	server, ok = t.labels[name]
	if !ok || !qualified || !complete {
		return "", "", false
	}
	return server, scheme + rest, true
}

// cutScheme splits a URI after "scheme://" or "scheme:". The scheme may be empty.
func cutScheme(uri string) (scheme, rest string) {
	i := strings.IndexAny(uri, ":/?#{")
	if i <= 0 || uri[i] != ':' {
		return "", uri
	}
	rest = strings.TrimPrefix(uri[i+1:], "//")
	return uri[:len(uri)-len(rest)], rest
}

// label spells a server's name so that it survives as a host name, which clients may put in lower case.
func label(server string) string {
	var out []byte
	for _, c := range []byte(server) {
		if c-'a' < 26 || c-'0' < 10 || c == '-' {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "_%02x", c)
		}
	}
	return string(out)
}

// OfferURIs applies offer to the links, embedded resources, read contents and
// widget keys in the result of method. It returns result itself if none changes.
// A nil offer stands for OfferURI.
func (m *Menu) OfferURIs(server, method string, result wire.Value, offer func(uri string) string) wire.Value {
	if !mayHoldURI(result) {
		return result
	}
	if offer == nil {
		offer = func(uri string) string { return m.OfferURI(server, uri) }
	}
	change := uriEdit(offer)
	resource := func(v wire.Value) wire.Value { return withWidgetURIs(v.Update("uri", change), change) }
	block := func(v wire.Value) wire.Value {
		switch kind := v.Get("type"); {
		case kind.Is("resource_link"):
			return resource(v)
		case kind.Is("resource"):
			v = v.Update("resource", resource)
		}
		return withWidgetURIs(v, change)
	}
	switch method {
	case wire.ToolsCall:
		result = updateItems(result, "content", block)
	case wire.PromptsGet:
		result = updateItems(result, "messages", func(v wire.Value) wire.Value { return v.Update("content", block) })
	case wire.ResourcesRead:
		result = updateItems(result, "contents", resource)
	}
	return withWidgetURIs(result, change)
}

// mayHoldURI looks only at the ends of strings, which are few in a large result.
func mayHoldURI(result wire.Value) bool {
	for end := 0; ; end++ {
		n := bytes.IndexByte(result[end:], '"')
		if n < 0 {
			return false
		}
		end += n
		// The first covers both "uri" and "resourceUri".
		if bytes.HasSuffix(result[:end], []byte("ri")) || bytes.HasSuffix(result[:end], []byte("outputTemplate")) {
			return true
		}
	}
}

func updateItems(object wire.Value, key string, change edit) wire.Value {
	return object.Update(key, func(list wire.Value) wire.Value { return list.MapItems(change) })
}

// uriEdit turns a function of URIs into an edit of JSON strings.
func uriEdit(change func(string) string) edit {
	return func(v wire.Value) wire.Value {
		if uri := v.Text(); uri != "" {
			if changed := change(uri); changed != uri {
				return wire.String(changed)
			}
		}
		return v
	}
}

// withWidgetURIs edits the three keys of an object's _meta that can point at a widget.
func withWidgetURIs(object wire.Value, change edit) wire.Value {
	return object.Update("_meta", widgetEdit(change))
}

func widgetEdit(change edit) edit {
	return func(meta wire.Value) wire.Value {
		meta = meta.Update("ui", func(ui wire.Value) wire.Value { return ui.Update("resourceUri", change) })
		return meta.Update("ui/resourceUri", change).Update("openai/outputTemplate", change)
	}
}
