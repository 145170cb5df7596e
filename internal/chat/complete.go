package chat

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// completionWait is how long a keystroke waits for a server's suggestions.
	completionWait = 5 * time.Second
	maxSuggestions = 100
)

// A Suggestion is one way to go on typing.
type Suggestion struct {
	Line        string `json:"line"`  // what the typed text becomes
	Label       string `json:"label"` // the part that is new
	Description string `json:"description,omitempty"`
}

// Complete suggests prompts after /, their arguments and values, and resources after @.
func Complete(ctx context.Context, client *gateway.Local, line string) []Suggestion {
	ctx, cancel := context.WithTimeout(ctx, completionWait)
	defer cancel()
	c := &completer{ctx: ctx, client: client, offered: client.Menu(ctx), found: []Suggestion{}}
	lastWord := strings.LastIndexAny(line, " \t\n") + 1
	switch prompt, rest := findPrompt(c.offered, line); {
	case rest != "":
		c.arguments(prompt, line[:len(line)-len(rest)], rest)
	case strings.HasPrefix(line[lastWord:], "@"):
		c.resources(line[:lastWord+1], line[lastWord+1:])
	case strings.HasPrefix(line, "/"):
		c.prompts(line[1:])
	}
	return c.found[:min(len(c.found), maxSuggestions)]
}

type completer struct {
	ctx     context.Context
	client  *gateway.Local
	offered *menu.Menu
	found   []Suggestion
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// prompts matches anywhere in a name, since every name starts with its server's.
func (c *completer) prompts(typed string) {
	for _, prompt := range entriesOf(c.offered, wire.Prompts) {
		if name := prompt.Get("name").Text(); containsFold(name, typed) {
			c.found = append(c.found, Suggestion{"/" + name + " ", promptUsage(prompt), prompt.Get("description").Text()})
		}
	}
}

func (c *completer) arguments(prompt wire.Value, command, rest string) {
	words, current := splitWords(rest), word{start: len(rest)}
	if n := len(words); n > 0 && words[n-1].end == len(rest) {
		words, current = words[:n-1], words[n-1]
	}
	given, _ := promptArguments(prompt, words) // a surplus word is reported when the line is sent
	before := command + rest[:current.start]
	name, value, named := strings.Cut(current.text, "=")
	for _, argument := range prompt.Get("arguments").Items() {
		switch declared := argument.Get("name").Text(); {
		case named && declared == name:
			ref := wire.Value(`{"type":"ref/prompt"}`).With("name", prompt.Get("name"))
			for _, option := range c.askServer(ref, name, value, given) {
				c.found = append(c.found, Suggestion{Line: before + name + "=" + quoteWord(option) + " ", Label: option})
			}
		case !named && given.Get(declared) == nil && strings.HasPrefix(declared, name):
			c.found = append(c.found, Suggestion{before + declared + "=", declared + "=", argument.Get("description").Text()})
		}
	}
}

func (c *completer) resources(before, typed string) {
	for _, resource := range entriesOf(c.offered, wire.Resources) {
		uri, name := resource.Get("uri").Text(), resource.Get("name").Text()
		if (containsFold(uri, typed) || containsFold(name, typed)) && !strings.HasPrefix(uri, "ui://") {
			c.found = append(c.found, Suggestion{before + uri + " ", uri, cmp.Or(resource.Get("description").Text(), name)})
		}
	}
	for _, template := range entriesOf(c.offered, wire.Templates) {
		pattern := template.Get("uriTemplate").Text()
		stem, rest, _ := strings.Cut(pattern, "{")
		variable, after, _ := strings.Cut(rest, "}")
		value, reached := strings.CutPrefix(typed, stem)
		if !reached {
			if containsFold(pattern, typed) {
				c.found = append(c.found, Suggestion{before + stem, pattern, template.Get("description").Text()})
			}
			continue
		}
		next, _, more := strings.Cut(after, "{")
		if !more {
			next += " "
		}
		ref := wire.Value(`{"type":"ref/resource"}`).With("uri", wire.String(pattern))
		for _, option := range c.askServer(ref, strings.TrimLeft(variable, "+"), value, nil) {
			c.found = append(c.found, Suggestion{Line: before + stem + strings.ReplaceAll(option, " ", "%20") + next, Label: stem + option})
		}
	}
}

// askServer gives nothing if the server fails: the user can still type the value.
func (c *completer) askServer(ref wire.Value, name, value string, given wire.Object) (options []string) {
	params := wire.Object{}.Set("ref", ref).
		Set("argument", wire.Object{}.Set("name", wire.String(name)).Set("value", wire.String(value)).Encode()).
		Set("context", wire.EmptyObject.With("arguments", given.Encode()))
	result, _ := c.client.Request(c.ctx, wire.Complete, params.Encode())
	for _, option := range result.Get("completion", "values").Items() {
		options = append(options, option.Text())
	}
	return options
}
