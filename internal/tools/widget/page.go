// Package widget reads a widget's page (MCP Apps, or OpenAI's Apps SDK) out of a
// resource, and serves the sandbox in which a browser runs it.
//
// The sandbox is two frames. The outer one is a proxy on an origin of its own,
// sent with the widget's policy as a header. The inner one holds the widget,
// inherits that policy, and has no origin at all: so it shares nothing with the
// console, or with another server's widget.
package widget

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// skybridge is the type of a page that expects window.openai.
const skybridge = "text/html+skybridge"

// A Page is a widget's HTML, and what it asks of its host.
type Page struct {
	HTML         string      `json:"html"`
	OpenAI       bool        `json:"openai"` // it gets window.openai
	Policy       Policy      `json:"csp"`
	Permissions  Permissions `json:"permissions"`
	Border       bool        `json:"border"`
	DisplayModes wire.Value  `json:"display_modes,omitempty"`
	Warnings     []string    `json:"warnings,omitempty"` // what it asked for and does not get
}

// Permissions are the browser permissions of a widget. Only these can be given to a page with no origin.
type Permissions struct {
	ClipboardWrite wire.Value `json:"clipboardWrite,omitempty"`
}

// Read takes a page from the result of resources/read. Where that has no
// _meta, the resource's entry in the list counts, which may be nil.
func Read(uri string, result, listed wire.Value) (*Page, error) {
	items := result.Get("contents").Items()
	if len(items) == 0 {
		return nil, errors.New("the resource has no contents")
	}
	item := items[max(0, slices.IndexFunc(items, func(item wire.Value) bool { return item.Get("uri").Is(uri) }))]
	declared := cmp.Or(item.Get("mimeType").Text(), listed.Get("mimeType").Text())
	kind, _, _ := mime.ParseMediaType(declared)
	if kind != "text/html" && kind != skybridge {
		return nil, fmt.Errorf("its mimeType is %q; a widget's is text/html;profile=mcp-app or %s", declared, skybridge)
	}
	html, err := textOf(item)
	if err != nil {
		return nil, err
	}
	page := &Page{HTML: html, OpenAI: kind == skybridge}
	page.readMeta(item.Get("_meta"), listed.Get("_meta"))
	return page, nil
}

func textOf(item wire.Value) (string, error) {
	if text := item.Get("text"); text.IsString() {
		return text.Text(), nil
	}
	decoded, err := base64.StdEncoding.DecodeString(item.Get("blob").Text())
	if err != nil || len(decoded) == 0 {
		return "", errors.New("the resource has neither text nor a blob in base64")
	}
	return string(decoded), nil
}

func (p *Page) readMeta(metas ...wire.Value) {
	// setting gives the first that is set, the standard's key before ChatGPT's.
	setting := func(key, openAIKey string) wire.Value {
		for _, meta := range metas {
			if value := meta.Get("ui", key); value.IsSet() {
				return value
			}
			if value := meta.Get(openAIKey); openAIKey != "" && value.IsSet() {
				return value
			}
		}
		return nil
	}
	p.Policy, p.Warnings = readPolicy(setting("csp", "openai/widgetCSP"))
	p.Border = string(setting("prefersBorder", "openai/widgetPrefersBorder")) != "false"
	if modes := setting("availableDisplayModes", ""); modes.IsArray() {
		p.DisplayModes = modes
	}
	for permission := range setting("permissions", "").Members() {
		if permission.Key.Is("clipboardWrite") {
			p.Permissions.ClipboardWrite = wire.EmptyObject
		} else {
			p.Warnings = append(p.Warnings, fmt.Sprintf("The permission %.40q is not given: a widget here has no origin to hold it.", permission.Key.Text()))
		}
	}
}
