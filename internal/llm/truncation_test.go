package llm

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// counting is a server whose tokens are words. read says how many it reports, given each message's.
func counting(t *testing.T, fingerprint string, read func(tokens []int) int) *mock {
	return mockOf(t, "", func(_ string, body wire.Value) answer {
		var tokens []int
		for _, message := range body.Get("messages").Items() {
			tokens = append(tokens, len(strings.Fields(message.Get("content").Text())))
		}
		return ok(fmt.Sprintf(`{"system_fingerprint":%q,"choices":[{"message":{"content":"ok"}}],"usage":{"prompt_tokens":%d}}`, fingerprint, read(tokens)))
	})
}

func sum(tokens []int) (n int) {
	for _, more := range tokens {
		n += more
	}
	return n
}

// ollamaReads drops the oldest messages while the prompt is too long, and then cuts what is left to keep tokens.
func ollamaReads(context, keep int) func([]int) int {
	return func(tokens []int) int {
		for len(tokens) > 1 && sum(tokens) > context {
			tokens = tokens[1:]
		}
		if sum(tokens) > context {
			return keep
		}
		return sum(tokens)
	}
}

func promptOf(word string, tokens ...int) (request Request) {
	for i, n := range tokens {
		request.Messages = append(request.Messages, Say([]string{User, Assistant}[i%2], strings.Repeat(word+" ", n)))
	}
	return request
}

func TestAPromptThatWasCutIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		fingerprint   string
		context, keep int
		tokens        []int
	}{
		"far over":                      {"fp_ollama", 4096, 4096, []int{7157}},
		"one token over":                {"fp_ollama", 4096, 4096, []int{4097}},
		"behind a proxy":                {"", 4096, 4096, []int{4097}},
		"a context of its own":          {"fp_ollama", 3000, 3000, []int{3001}},
		"cut to half, as by later ones": {"fp_ollama", 4096, 2050, []int{4097}},
		"a short message dropped":       {"fp_ollama", 4096, 4096, []int{30, 30, 4050}},
		"a long message dropped":        {"fp_ollama", 4096, 4096, []int{5000, 10, 10}},
	} {
		t.Run(name, func(t *testing.T) {
			counting(t, c.fingerprint, ollamaReads(c.context, c.keep)).wantError(t, promptOf("cat", c.tokens...), "OLLAMA_CONTEXT_LENGTH=", true)
		})
	}
}

func TestAConversationFailsAtTheTurnWhereItOutgrowsTheContext(t *testing.T) {
	m := counting(t, "fp_ollama", ollamaReads(5500, 5500))
	m.want(t, promptOf("cat", 900, 2000, 2000), "ok|end")
	m.wantError(t, promptOf("cat", 900, 2000, 2000, 400, 400), "read only 4800 tokens", true)
}

func TestAWholePromptIsNoErrorAndIsSeldomSentTwice(t *testing.T) {
	for name, c := range map[string]struct {
		fingerprint, word string
		read              func([]int) int
		from, probes      int
	}{
		"far from any limit":          {"fp_ollama", "cat", sum, 1310, 0},
		"passing a context's size":    {"fp_ollama", "cat", sum, 4030, 1},
		"the same, on another server": {"", "cat", sum, 4030, 1},
		"long tokens":                 {"fp_ollama", "characteristically", sum, 1310, 1},
		"a count that is made up":     {"", "cat", func([]int) int { return 10 }, 1310, 0},
		"only what was not cached":    {"", "cat", func(tokens []int) int { return sum(tokens) - 3000 }, 3310, 1},
	} {
		t.Run(name, func(t *testing.T) {
			m := counting(t, c.fingerprint, c.read)
			for n := range 50 {
				m.want(t, promptOf(c.word, 20, 10, c.from+n), "ok|end")
			}
			m.wantRequests(t, 50+c.probes)
		})
	}
	// The padded copy does not fit, but the prompt did.
	counting(t, "fp_ollama", ollamaReads(4096, 4096)).want(t, promptOf("cat", 30, 30, 4030), "ok|end")
}

func TestACutIsNoticedInAFirstPromptOfShortTokens(t *testing.T) {
	for _, tokens := range [][]int{{1200, 10, 3000}, {2000, 10, 3000}, {4100}, {4240}} {
		counting(t, "fp_ollama", ollamaReads(4096, 2050)).wantError(t, promptOf("a", tokens...), "OLLAMA_CONTEXT_LENGTH=", true)
	}
}

func TestSimilarPromptsNearAContextsSizeAreProbedOnce(t *testing.T) {
	for _, context := range []int{4096, 8192} {
		m := counting(t, "fp_ollama", ollamaReads(context, context))
		for n := range 50 {
			m.want(t, promptOf("cat", 450-n, 3610), "ok|end") // the last message stands for the menu and an opened call
		}
		if m.wantRequests(t, 51); context == 4096 {
			m.wantError(t, promptOf("cat", 490, 3610), "read only 3610 tokens", true)
		}
	}
}

func TestAProbeThatFailsCostsTheReplyOnlyOnOllama(t *testing.T) {
	serverOf := func(fingerprint string) *mock {
		return mockOf(t, "retries: 0", func(_ string, body wire.Value) answer {
			if body.Get("max_tokens").IsSet() {
				return answer{http.StatusTooManyRequests, []string{"busy"}}
			}
			return ok(fmt.Sprintf(`{"system_fingerprint":%q,"choices":[{"message":{"content":"ok"}}],"usage":{"prompt_tokens":512}}`, fingerprint))
		})
	}
	m := serverOf("")
	m.want(t, promptOf("cat", 512), "ok|end")
	m.wantRequests(t, 2)
	serverOf("fp_ollama").wantError(t, promptOf("cat", 512), "busy", false)
}
