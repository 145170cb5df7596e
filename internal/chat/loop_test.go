package chat

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/llm"
)

func TestThinkingThatWasRefusedIsNotSentAgain(t *testing.T) {
	var sent []string
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, string(body))
		if strings.Contains(string(body), `"signature":"1"`) {
			http.Error(w, `{"error":{"message":"Invalid signature in thinking block."}}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"content":[{"type":"thinking","thinking":"hm","signature":"%d"},{"type":"text","text":"Hello"}]}`, len(sent))
	}))
	defer model.Close()
	env := envWithModel(t, "")
	cfg := env.Models.Config().Models[0]
	cfg.API, cfg.URL = "anthropic", model.URL
	c := Open(env, Transcript{}, Options{Changed: func(Entry, string) {}})
	defer c.Close()
	for range 3 {
		c.Say([]Entry{{Message: llm.Say(llm.User, "Hi")}})
		if outcome := c.Run(t.Context(), nil); outcome.Stop != Answered {
			t.Fatalf("got %+v", outcome)
		}
	}
	if len(sent) != 4 || !strings.Contains(sent[3], `"signature":"3"`) {
		t.Errorf("sent %q", sent)
	}
}
