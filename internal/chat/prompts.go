package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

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
		return nil, fmt.Errorf("%w; write %s", err, promptUsage(prompt))
	}
	result, err := c.client.Request(ctx, wire.PromptsGet, wire.Object{}.Set("name", prompt.Get("name")).Set("arguments", arguments.Encode()).Encode())
	if err != nil {
		return nil, fmt.Errorf("/%s: %w", prompt.Get("name").Text(), err)
	}
	var entries []Entry
	for _, message := range result.Get("messages").Items() {
		role := llm.User
		if message.Get("role").Is(llm.Assistant) {
			role = llm.Assistant
		}
		if len(entries) == 0 || entries[len(entries)-1].Role != role {
			entries = append(entries, Entry{Message: llm.Message{Role: role}, Typed: typed})
		}
		for _, block := range blocksOf(message.Get("content")) {
			entries[len(entries)-1].Parts = append(entries[len(entries)-1].Parts, llm.PartOf(block))
		}
	}
	if entries == nil {
		return nil, fmt.Errorf("/%s gave no messages", prompt.Get("name").Text())
	}
	if entries[len(entries)-1].Role != llm.User { // most APIs would have nothing to answer
		entries = append(entries, Entry{Message: llm.Say(llm.User, "Go on."), Typed: typed})
	}
	return entries, nil
}

// promptUsage shows how a prompt is typed.
func promptUsage(prompt wire.Value) string {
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
