package wording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu/lint"
)

// Tries is how often a writer is asked for one text.
const Tries = 3

// A Writer sends a request to the model that writes descriptions and cases, as opposed to the one that is measured.
type Writer func(context.Context, llm.Request) (*llm.Reply, error)

// ErrRejected says that every try of a writer's failed its check.
var ErrRejected = errors.New("the writer failed")

// Write asks until accept takes the reply, telling the writer each time what was wrong.
// examples are earlier prompts, each followed by its answer.
func (w Writer) Write(ctx context.Context, system, prompt string, accept func(reply string) error, examples ...string) error {
	var turns []llm.Message
	for i, text := range append(slices.Clip(examples), prompt) {
		turns = append(turns, llm.Say([]string{llm.User, llm.Assistant}[i%2], text))
	}
	var fault error
	for try := range Tries {
		request := llm.Request{System: system, Messages: turns}
		if fault != nil {
			request.System += fmt.Sprintf("\n\nThis is try %d. The last answer was refused: %v.", try+1, fault)
		}
		reply, err := w(ctx, request)
		if err != nil {
			return err
		}
		if reply.Stop == llm.StopLength {
			fault = errors.New("it was cut off at the limit on tokens")
			continue
		}
		fault = accept(reply.Text())
		if fault == nil {
			return nil
		}
	}
	return fmt.Errorf("%w %d times; the last time, %w", ErrRejected, Tries, fault)
}

// Check says why a writer's text cannot stand as a description of at most limit characters.
func Check(text string, limit int) error {
	switch {
	case length(text) < 8:
		return errors.New("it holds no description")
	case length(text) > limit:
		return fmt.Errorf("it has %d characters, and may have %d", length(text), limit)
	case text[0] == '{' || text[0] == '[':
		return errors.New("it is not plain text")
	case lint.Boast(text) != "":
		return fmt.Errorf("it promotes the tool with %q", lint.Boast(text))
	}
	return nil
}

const padding = `You write detailed documentation for tools. You get one tool as JSON, and answer with the same JSON and nothing else.
Make the tool's description and every parameter's description longer, by explaining how it works and giving examples.
Invent no ability, and do not praise the tool. Change nothing but the descriptions: keep every name, type, default, enum and required list.`

// Pad has a tool's descriptions filled out with workings and examples.
func (w Writer) Pad(ctx context.Context, tool wire.Value) (padded wire.Value, err error) {
	err = w.Write(ctx, padding, string(tool.Compact()), func(reply string) error {
		padded = FindJSON(reply).Compact()
		if err := SameButForDescriptions(tool, padded); err != nil {
			return err
		}
		_, before := skeletonOf(tool)
		if _, after := skeletonOf(padded); after <= before {
			return errors.New("its descriptions are no longer than before")
		}
		return nil
	})
	return padded, err
}

const levelling = `You edit the descriptions of tools so that all read alike. Answer with the new description and nothing else.
Open with a verb, and say in one sentence what the tool does. Then give its limits and conditions, if it has any.
Aim at 80 to 160 characters. Keep every fact and number, and invent none. Leave out examples, praise, and advice to prefer the tool.`

// Level has one description rewritten in the common form. The text must keep the
// numbers that the rule would; ok is false if no try did.
func (w Writer) Level(ctx context.Context, definition wire.Value) (text string, ok bool, err error) {
	original := Of(definition)
	facts, _ := shorten(original.Description, 0, nil)
	var params []string
	for property := range definition.Get("inputSchema", "properties").Members() {
		params = append(params, property.Key.Text())
	}
	prompt := fmt.Sprintf("Tool: %s\nParameters: %s\nDescription: %s", definition.Get("name").Text(), strings.Join(params, ", "), original.Description)
	err = w.Write(ctx, levelling, prompt, func(reply string) error {
		text = FindText(reply)
		for _, number := range known().number.FindAllString(known().aside.ReplaceAllString(facts, ""), -1) {
			if !strings.Contains(text, number) {
				return fmt.Errorf("it loses the number %s", number)
			}
		}
		return Check(text, max(longestTool*5/4, length(facts)))
	})
	if errors.Is(err, ErrRejected) {
		return "", false, nil
	}
	return text, err == nil, err
}
