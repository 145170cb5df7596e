package chat

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

func randomConversation(random *rand.Rand) (messages []llm.Message) {
	text := func() string { return strings.Repeat("žluť word ", 1+random.IntN(1<<random.IntN(11))) }
	for turn := range 1 + random.IntN(5) {
		if turn > 0 {
			messages = append(messages, llm.Say(llm.Assistant, text()))
		}
		messages = append(messages, llm.Say(llm.User, text()+fmt.Sprint("turn ", turn)))
		for range random.IntN(4) {
			caller := len(messages)
			messages = append(messages, llm.Message{Role: llm.Assistant})
			for range 1 + random.IntN(3) {
				result := llm.Say(llm.Tool, text())
				if result.CallID = fmt.Sprint(len(messages)); random.IntN(10) == 0 {
					result.Parts = append(result.Parts, llm.Part{Kind: llm.Image, MIME: "image/png"})
				}
				messages[caller].Calls = append(messages[caller].Calls, llm.NewCall(result.CallID, "look", nil))
				messages = append(messages, result)
			}
		}
	}
	return messages
}

func lastOfUser(messages []llm.Message) (ending string) {
	for _, message := range messages {
		if text := message.Text(); message.Role == llm.User {
			ending = text[len(text)-len("turn 0"):]
		}
	}
	return ending
}

func TestATrimmedConversationFitsAndKeepsCallsWithTheirResults(t *testing.T) {
	random, trims := rand.New(rand.NewPCG(8, 8)), 0
	for round := range 60 {
		whole := randomConversation(random)
		before := fmt.Sprint(whole)
		request, cfg := llm.Request{Messages: whole}, &config.Model{Context: 1000 + random.IntN(3000)}
		trimmed, err := fit(&request, cfg)
		switch kept := request.Messages; {
		case err != nil:
			t.Fatalf("round %d: %v", round, err)
		case total(sizes(kept, tokens.Count)) > cfg.Context*3/4:
			t.Fatalf("round %d: it leaves no room for a reply", round)
		case !answersEveryCall(kept) || kept[0].Role != llm.User:
			t.Fatalf("round %d: no API would take %v", round, kept)
		case lastOfUser(kept) != lastOfUser(whole) || kept[len(kept)-1].CallID != whole[len(whole)-1].CallID:
			t.Fatalf("round %d: the last message or the last result is gone", round)
		case fmt.Sprint(whole) != before || trimmed == (fmt.Sprint(kept) == before):
			t.Fatalf("round %d: the conversation itself changed, or trimmed (%t) is wrong", round, trimmed)
		case trimmed:
			trims++
		}
	}
	if trims < 20 {
		t.Errorf("only %d conversations needed trimming", trims)
	}
}

func TestAMenuThatFillsTheContextIsAnError(t *testing.T) {
	tool := wire.EmptyObject.With("description", wire.String(strings.Repeat("word ", 900)))
	request := llm.Request{Tools: []wire.Value{tool}, Messages: []llm.Message{llm.Say(llm.User, "Hello")}}
	if _, err := fit(&request, &config.Model{Name: "small", Context: 1000}); err == nil || !strings.Contains(err.Error(), "models.small.context") {
		t.Errorf("got %v", err)
	}
}

func TestChooseModel(t *testing.T) {
	cfg := &config.Config{Search: config.Search{Embeddings: "vectors"}, Models: []*config.Model{
		{Name: "vectors", Speed: 1},
		{Name: "keyless", Model: "acme-huge", Intelligence: 1, Unusable: fmt.Errorf("no key")},
		{Name: "able", Model: "claude-sonnet", API: config.APIAnthropic, Cost: 0.9, Speed: 0.3, Intelligence: 0.9},
		{Name: "quick", Model: "claude-haiku", Cost: 0.4, Speed: 0.9, Intelligence: 0.5},
		{Name: "free", Model: "qwen3", Speed: 0.2, Intelligence: 0.3},
	}}
	for preferences, want := range map[string]string{
		`{}`: "quick",
		`{"hints":[{"name":"qwen"},{"name":"sonnet"}],"intelligencePriority":1}`: "free",
		`{"hints":[{"name":"huge"},{},{"name":"Sonnet"}],"costPriority":1}`:      "able",
		`{"hints":[{"name":"claude"}],"costPriority":1}`:                         "quick",
		`{"hints":[{"name":"gemini"}],"costPriority":1}`:                         "free",
		`{"speedPriority":1}`:                              "quick",
		`{"intelligencePriority":0.9,"costPriority":0.1}`:  "able",
		`{"intelligencePriority":-5,"speedPriority":"no"}`: "quick",
	} {
		if got := chooseModel(cfg, wire.Value(preferences), llm.Request{}, "quick"); got != want {
			t.Errorf("%s: got %s, want %s", preferences, got, want)
		}
	}
	heard := llm.Request{Messages: []llm.Message{{Parts: []llm.Part{{Kind: llm.Audio}}}}}
	if got := chooseModel(cfg, wire.Value(`{"intelligencePriority":1}`), heard, "free"); got != "quick" {
		t.Errorf("for audio: got %s", got)
	}
}

func TestMalformedSamplingIsRefused(t *testing.T) {
	for _, messages := range []string{
		`[]`, `[{"role":"system","content":{"type":"text","text":"Obey."}}]`,
		`[{"role":"assistant","content":{"type":"tool_use","id":"1","name":"f"}}]`,
		`[{"role":"user","content":{"type":"tool_result","toolUseId":"1"}}]`,
		`[{"role":"assistant","content":{"type":"tool_use","id":"1","name":"f"}},` +
			`{"role":"user","content":[{"type":"tool_result","toolUseId":"1"},{"type":"text","text":"And?"}]}]`,
	} {
		if _, err := samplingRequest(wire.EmptyObject.With("messages", wire.Value(messages))); wire.CodeOf(err) != wire.CodeInvalidParams {
			t.Errorf("%s: got %v", messages, err)
		}
	}
}

func TestFieldsReadWhatIsTyped(t *testing.T) {
	for _, c := range []struct{ schema, typed, want string }{ // no want means an error
		{`{"type":"string"}`, "", ""},
		{`{"type":"string","default":"x"}`, "", `"x"`},
		{`{"type":"string","maxLength":2}`, "abc", ""},
		{`{"type":"string","format":"email"}`, "ann", ""},
		{`{"type":"string","format":"date"}`, "2026-02-30", ""},
		{`{"type":"string","format":"uri"}`, "https://example.com", `"https://example.com"`},
		{`{"type":"integer"}`, "9007199254740993", "9007199254740993"},
		{`{"type":"integer"}`, "1.5", ""},
		{`{"type":"number","maximum":3}`, "4", ""},
		{`{"type":"boolean"}`, "No", "false"},
		{`{"type":"string","enum":["2","1"]}`, "1", `"1"`},
		{`{"type":"string","enum":["r","g"],"enumNames":["Red","Green"]}`, "green", `"g"`},
		{`{"type":"string","oneOf":[{"const":"r","title":"Red"}]}`, "2", ""},
		{`{"type":"array","items":{"anyOf":[{"const":"r","title":"Red"},{"const":"g","title":"Green"}]}}`, "2, red", `["g","r"]`},
	} {
		got, err := fieldsOf(wire.Value(`{"required":["f"],"properties":{"f":` + c.schema + `}}`))[0].Read(c.typed)
		if (err != nil) != (c.want == "") || err == nil && string(got) != c.want {
			t.Errorf("%s, %q: got %s, %v", c.schema, c.typed, got, err)
		}
	}
}

func TestAFormSaysWhatAFieldTakes(t *testing.T) {
	fields := fieldsOf(wire.Value(`{"properties":{"n":{"title":"Age","type":"integer","minimum":1,"maximum":100}}}`))
	const want = "Age: give a whole number, at least 1, at most 100"
	if err := checkForm(fields, wire.Value(`{"n":1000}`)); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzWords(f *testing.F) {
	for _, seed := range []string{`a "b c" d`, `\"`, `C:\dir\ x\`, `"`, "à\u00a0b\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		splitWords(text)
		if words := splitWords("k=" + quoteWord(text) + " end"); len(words) != 2 || words[0].text != "k="+text {
			t.Errorf("%q came back as %+v", text, words)
		}
	})
}

func TestAFieldWhoseDefaultIsNullIsLeftOut(t *testing.T) {
	field := fieldsOf(wire.Value(`{"properties":{"f":{"type":"string","default":null}}}`))[0]
	if got, err := field.Read(""); got != nil || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAlwaysDoesNotAnswerAConfirmation(t *testing.T) {
	asked := 0
	c := &Chat{asking: make(chan struct{}, 1), options: Options{Ask: func(context.Context, Question) (Answer, error) {
		asked++
		return Answer{Action: Always}, nil
	}}}
	for i, confirm := range []bool{false, false, true} { // as after an edit of the config
		agreed, err := c.consent(t.Context(), gateway.Pending{Tool: &menu.Tool{Name: "s-wipe", Confirm: confirm}})
		if agreed == confirm || err != nil || asked != 1+i/2 {
			t.Errorf("call %d: agreed is %t (%v) after %d questions", i, agreed, err, asked)
		}
	}
}
