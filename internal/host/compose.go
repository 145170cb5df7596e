package host

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/model"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// Compose makes the entries for what the user typed: /PROMPT gives a server's
// prompt, and each @URI attaches a resource. After an error nothing has been said.
func (c *Chat) Compose(ctx context.Context, typed string) ([]Entry, error) {
	if typed = strings.TrimSpace(typed); typed == "" {
		return nil, errors.New("the message is empty")
	}
	if strings.HasPrefix(typed, "/") {
		if prompt, rest := findPrompt(c.client.Menu(ctx), typed); prompt != nil {
			return c.fillPrompt(ctx, prompt, rest, typed)
		}
		// A message may start with a path.
		if word := strings.Fields(typed)[0]; !strings.Contains(word[1:], "/") {
			return nil, fmt.Errorf("there is no command %s; type / and press Tab to see them", word)
		}
	}
	entry := Entry{Message: model.Message{Role: model.User}, Typed: typed}
	for _, uri := range mentions(typed) {
		result, err := c.client.Request(ctx, wire.ResourcesRead, wire.EmptyObject.With("uri", wire.String(uri)))
		if err != nil {
			return nil, fmt.Errorf("cannot attach %s: %w", uri, err)
		}
		for _, content := range c.redacted(result).Get("contents").Items() {
			entry.Parts = append(entry.Parts, model.PartOf(wire.Value(`{"type":"resource"}`).With("resource", content)))
		}
		entry.Attached = append(entry.Attached, uri)
	}
	entry.Parts = append(entry.Parts, model.Part{Kind: model.Text, Text: typed})
	return []Entry{entry}, nil
}

// FollowUp makes the entry for a message that the widget of a call posts.
// It is only text, so that a widget can reach no prompt or resource through it.
func (c *Chat) FollowUp(index int, text string) ([]Entry, error) {
	entries := c.Transcript().Entries
	if index < 0 || index >= len(entries) || entries[index].Call.Widget == nil {
		return nil, fmt.Errorf("entry %d of this conversation is no call with a widget", index)
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the message is empty")
	}
	return []Entry{{Message: model.Say(model.User, text), Typed: text, From: entries[index].Call.Tool}}, nil
}

// mentions finds each word that is @ and a URI, less the punctuation of its sentence.
func mentions(text string) (uris []string) {
	for word := range strings.FieldsSeq(text) {
		uri, marked := strings.CutPrefix(word, "@")
		uri = strings.TrimRight(uri, ".,;:!?")
		scheme, _, found := strings.Cut(uri, ":")
		if parsed, err := url.Parse(scheme + ":"); marked && found && err == nil && parsed.IsAbs() && !slices.Contains(uris, uri) {
			uris = append(uris, uri)
		}
	}
	return uris
}

func entriesOf(offered *menu.Menu, list wire.List) []wire.Value {
	return offered.List(list).Get(wire.Lists[list].Field).Items()
}

// findPrompt returns the prompt that a line starts with. A name may hold spaces, so the longest counts.
func findPrompt(offered *menu.Menu, line string) (prompt wire.Value, rest string) {
	for _, candidate := range entriesOf(offered, wire.Prompts) {
		after, found := strings.CutPrefix(line, "/"+candidate.Get("name").Text())
		if found && (after == "" || unicode.IsSpace(rune(after[0]))) && (prompt == nil || len(after) < len(rest)) {
			prompt, rest = candidate, after
		}
	}
	return prompt, rest
}

func (c *Chat) fillPrompt(ctx context.Context, prompt wire.Value, rest, typed string) ([]Entry, error) {
	arguments, err := promptArguments(prompt, splitWords(rest))
	for _, argument := range prompt.Get("arguments").Items() {
		if name := argument.Get("name").Text(); err == nil && argument.Get("required").IsTrue() && arguments.Get(name) == nil {
			err = fmt.Errorf("%s is missing", name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; write %s", err, Usage(prompt))
	}
	result, err := c.client.Request(ctx, wire.PromptsGet, wire.Object{}.Set("name", prompt.Get("name")).Set("arguments", arguments.Encode()).Encode())
	if err != nil {
		return nil, fmt.Errorf("/%s: %w", prompt.Get("name").Text(), err)
	}
	var entries []Entry
	for _, message := range c.redacted(result).Get("messages").Items() {
		role := model.User
		if message.Get("role").Is(model.Assistant) {
			role = model.Assistant
		}
		if len(entries) == 0 || entries[len(entries)-1].Role != role {
			entries = append(entries, Entry{Message: model.Message{Role: role}, Typed: typed})
		}
		for _, block := range blocksOf(message.Get("content")) {
			entries[len(entries)-1].Parts = append(entries[len(entries)-1].Parts, model.PartOf(block))
		}
	}
	if entries == nil {
		return nil, fmt.Errorf("/%s gave no messages", prompt.Get("name").Text())
	}
	if entries[len(entries)-1].Role != model.User { // most APIs would have nothing to answer
		entries = append(entries, Entry{Message: model.Say(model.User, "Go on."), Typed: typed})
	}
	return entries, nil
}

// Usage shows how a prompt is typed.
func Usage(prompt wire.Value) string {
	words := []string{"/" + prompt.Get("name").Text()}
	for _, argument := range prompt.Get("arguments").Items() {
		word := argument.Get("name").Text() + "=…"
		if !argument.Get("required").IsTrue() {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func argumentNames(prompt wire.Value) (names []string) {
	for _, argument := range prompt.Get("arguments").Items() {
		names = append(names, argument.Get("name").Text())
	}
	return names
}

// promptArguments takes NAME=VALUE by name and other words in order. The last argument takes all that are left.
func promptArguments(prompt wire.Value, words []word) (wire.Object, error) {
	var arguments wire.Object
	var loose []string
	names := argumentNames(prompt)
	for _, w := range words {
		if name, value, named := strings.Cut(w.text, "="); named && slices.Contains(names, name) {
			arguments = arguments.Set(name, wire.String(value))
		} else {
			loose = append(loose, w.text)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return arguments.Get(name) != nil })
	if len(loose) > 0 && len(names) == 0 {
		return arguments, fmt.Errorf("no argument takes %q (quote a value that has spaces)", loose[0])
	}
	for i, name := range names[:min(len(names), len(loose))] {
		value := loose[i]
		if i == len(names)-1 {
			value = strings.Join(loose[i:], " ")
		}
		arguments = arguments.Set(name, wire.String(value))
	}
	return arguments, nil
}

// A word is a piece of a command, without its quotes, and the bytes that it was typed in.
type word struct {
	text       string
	start, end int
}

// splitWords splits at white space outside double quotes. Inside them, \" is a quote and \\ a backslash.
func splitWords(line string) (words []word) {
	var text []byte
	start, quoted := -1, false
	for i := 0; i <= len(line); i++ {
		if i == len(line) || !quoted && strings.IndexByte(" \t\r\n", line[i]) >= 0 {
			if start >= 0 {
				words = append(words, word{string(text), start, i})
			}
			text, start = nil, -1
			continue
		}
		if start < 0 {
			start = i
		}
		switch {
		case line[i] == '"':
			quoted = !quoted
		case quoted && (strings.HasPrefix(line[i:], `\"`) || strings.HasPrefix(line[i:], `\\`)):
			i++
			fallthrough
		default:
			text = append(text, line[i])
		}
	}
	return words
}

// quoteWord spells text so that splitWords reads it as it is.
func quoteWord(text string) string {
	if !strings.ContainsAny(text, "\" \t\r\n") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
