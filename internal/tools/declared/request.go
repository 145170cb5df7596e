package declared

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/version"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func inURL(value wire.Value) (string, error) {
	return strings.ReplaceAll(url.QueryEscape(textOf(value)), "+", "%20"), nil
}

// guardURLPath checks a value before it is escaped, since many servers decode a path before
// they resolve it. The config has made sure that the host comes before the value.
func guardURLPath(f expansion, p placement) error {
	switch text := f.text[p.from:p.to]; {
	case strings.ContainsAny(p.lead, "?#"):
	case text == "":
		return errors.New("is part of the URL's path, so it cannot be missing or empty")
	case text == "." || slices.Contains(segments(text), "..") || guardPath(f, p) != nil:
		return errors.New(`is part of the URL's path, where "/", "." and ".." would lead elsewhere; give a plain name`)
	}
	return nil
}

func inHeader(name string) escape {
	return func(value wire.Value) (string, error) {
		text := textOf(value)
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return "", fmt.Errorf("goes in the header %s, which cannot hold a line break or a control character; remove it", name)
		}
		if strings.EqualFold(name, "Cookie") && strings.Contains(text, ";") {
			return "", errors.New(`goes in a cookie, where ";" would start another; remove it`)
		}
		return text, nil
	}
}

// fields encodes a query or a form.
func (v values) fields(templates map[string]string) string {
	fields := url.Values{}
	for name, text := range templates {
		fields[name], _ = v.fillEach(config.ParseTemplate(text), plain) // plain refuses nothing
	}
	return fields.Encode()
}

func (t *tool) newRequest(ctx context.Context, v values) (*http.Request, error) {
	template := config.ParseTemplate(t.URL)
	if err := v.expand(template, func(string, wire.Value) bool { return false }).check(guardURLPath); err != nil {
		return nil, err
	}
	address, _ := v.fill(template, inURL) // inURL refuses nothing
	var body io.Reader
	header := http.Header{"Accept": {"application/json, */*;q=0.8"}, "User-Agent": {"maitre/" + version.String()}}
	if t.Form != nil {
		body, header["Content-Type"] = strings.NewReader(v.fields(t.Form)), []string{"application/x-www-form-urlencoded"}
	} else if filled := v.json(t.Body); filled != nil {
		body, header["Content-Type"] = strings.NewReader(string(filled)), []string{"application/json"}
	}
	for name, text := range t.Headers {
		lines, err := v.fillEach(config.ParseTemplate(text), inHeader(name))
		if err != nil {
			return nil, err
		}
		if len(lines) > 0 {
			header[http.CanonicalHeaderKey(name)] = lines
		}
	}
	request, err := http.NewRequestWithContext(ctx, t.Method, address, body)
	if err != nil {
		return nil, fmt.Errorf("tools.%s.url is not a URL: %w", t.Key, withoutURL(err))
	}
	request.Header, request.Host = header, header.Get("Host")
	// A space is the one character that people leave unescaped and that Go sends as it is.
	query := []string{strings.ReplaceAll(request.URL.RawQuery, " ", "%20"), v.fields(t.Query)}
	request.URL.RawQuery = strings.Join(slices.DeleteFunc(query, func(part string) bool { return part == "" }), "&")
	return request, nil
}

func (l *Link) request(ctx context.Context, t *tool, v values) ([]byte, error) {
	request, err := t.newRequest(ctx, v)
	if err != nil {
		return nil, err
	}
	response, err := l.client().Do(request)
	if err != nil {
		return nil, fmt.Errorf("the request failed: %w", withoutURL(err))
	}
	defer func() { _ = response.Body.Close() }()
	_, declared, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // one that is malformed declares nothing
	output, err := l.readLimited(t, response.Body, declared["charset"])
	switch status := response.StatusCode; {
	case status/100 == 2:
		return output, err
	case response.Header.Get("Location") != "" && status/100 == 3:
		return nil, fmt.Errorf("HTTP %s, a redirect that is not followed; write the final address in tools.%s.url", response.Status, t.Key)
	case errors.Is(err, errTooLong):
		return output, err
	}
	return output, errors.Join(fmt.Errorf("HTTP %s", response.Status), err)
}

// withoutURL drops the address from an error: it may hold a secret or a hidden value.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
