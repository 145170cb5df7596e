package widget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// These keep a policy within what a URL and a header can carry.
const maxSources, maxSourceLength = 32, 200

// A Policy lists the origins that a widget's Content-Security-Policy allows. Each entry has passed isSource.
type Policy struct {
	Connect  []string `json:"connectDomains,omitempty"`
	Resource []string `json:"resourceDomains,omitempty"`
	Frame    []string `json:"frameDomains,omitempty"`
	BaseURI  []string `json:"baseUriDomains,omitempty"`
}

// readPolicy takes either dialect's keys. It leaves out, and reports, each entry that is not a plain source.
func readPolicy(declared wire.Value) (policy Policy, warnings []string) {
	read := func(keys ...string) (sources []string) {
		for _, key := range keys {
			list := declared.Get(key)
			if list.IsSet() && !list.IsArray() {
				warnings = append(warnings, key+" is left out: it must be a list.")
			}
			for _, item := range list.Items() {
				switch source := item.Text(); {
				case !isSource(source):
					warnings = append(warnings, fmt.Sprintf("%s: %.80s is left out; write an origin, such as https://api.example.com or https://*.example.com.", key, []byte(item)))
				case len(sources) == maxSources:
					warnings = append(warnings, fmt.Sprintf("%s: only the first %d count; use a wildcard.", key, maxSources))
					return sources
				case !slices.Contains(sources, source):
					sources = append(sources, source)
				}
			}
		}
		return sources
	}
	policy = Policy{
		Connect: read("connectDomains", "connect_domains"), Resource: read("resourceDomains", "resource_domains"),
		Frame: read("frameDomains", "frame_domains"), BaseURI: read("baseUriDomains"),
	}
	return policy, warnings
}

const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyz"

func madeOf(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }

// isSource accepts [scheme://][*.]host[:port][/path]. So no keyword, no bare
// scheme or star, and nothing that could end a source, a directive or a header.
func isSource(source string) bool {
	if len(source) > maxSourceLength || !madeOf(source, digits+letters+strings.ToUpper(letters)+"-._~%@+*:/") {
		return false
	}
	rest := strings.ToLower(source)
	if scheme, after, found := strings.Cut(rest, "://"); found {
		rest = after
		if !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme) {
			return false
		}
	}
	authority, _, _ := strings.Cut(rest, "/")
	host, port, hasPort := strings.Cut(authority, ":")
	if hasPort && port != "*" && (port == "" || !madeOf(port, digits)) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(strings.TrimPrefix(host, "*."), "."), func(label string) bool {
		return label == "" || !madeOf(label, digits+letters+"-")
	})
}

// header gives the Content-Security-Policy of a proxy that only embedder may frame.
// A page that may run inline scripts gains nothing from eval, data: or blob:.
func (p Policy) header(embedder string) string {
	var directives []string
	add := func(name, always string, sources []string) {
		if always == "" && len(sources) == 0 {
			always = "'none'"
		}
		directives = append(directives, strings.Join(slices.Concat([]string{name}, strings.Fields(always), sources), " "))
	}
	add("default-src", "", nil)
	add("script-src", "'unsafe-inline' 'unsafe-eval' blob:", p.Resource)
	add("style-src", "'unsafe-inline' blob:", p.Resource)
	for _, name := range []string{"img-src", "font-src", "media-src"} {
		add(name, "data: blob:", p.Resource)
	}
	add("connect-src", "data: blob:", p.Connect)
	add("frame-src", "", p.Frame) // which also says where the widget may navigate itself
	add("base-uri", "", p.BaseURI)
	add("form-action", "", nil)
	add("frame-ancestors", Source(embedder), nil)
	return strings.Join(directives, "; ")
}

// Source writes an origin as a policy can hold it. That has no form for an
// IPv6 address or an odd name, so there only the scheme and port are held to.
func Source(origin string) string {
	if isSource(origin) {
		return origin
	}
	scheme, port := "http", ""
	if strings.HasPrefix(origin, "https:") {
		scheme = "https"
	}
	if last := origin[strings.LastIndexByte(origin, ':')+1:]; last != "" && madeOf(last, digits) {
		port = ":" + last
	}
	return scheme + "://*" + port
}
