package gateway_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestChatAnswersSampling(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		const params rpc.JSON = `{"messages":[{"role":"user","content":[{"type":"text","text":"Capital of Peru?"},` +
			`{"type":"image","data":"aGk=","mimeType":"image/png"},{"type":"audio","data":"aG8=","mimeType":"audio/wav"}]}],` +
			`"systemPrompt":"One word.","includeContext":"allServers","maxTokens":9,"modelPreferences":{"hints":[{"name":"opus"},{"name":"SMALL"}]}}`
		addReader(r.add("a", back), "ask", fixture.Asks(sampling, params))
		talker := fakemodel.Start(t, callsThenEchoes(toolCall("a-ask", `{}`)))
		sampler := fakemodel.Start(t, func(fakemodel.Request) fakemodel.Answer { return fakemodel.Answer{Text: "Lima"} })
		r.set(fmt.Sprintf("models: {talker: {url: %q}, other: {url: %q, model: acme-small-2}}", talker.URL, sampler.URL))

		mustHold(t, "without --yes", r.chat("My private plan").answer(), "declined the sampling request")
		equal(t, "samples without --yes", len(sampler.Requests()), 0)
		equal(t, "the server's answer", r.chat("My private plan", "--yes").answer(),
			`{"role":"assistant","content":{"type":"text","text":"Lima"},"model":"acme-small-2","stopReason":"endTurn"}`)
		sent := sampler.Requests()[0].Body
		mustHold(t, "the sample", string(sent), "One word.", "Capital of Peru?", "data:image/png;base64,aGk=", "input_audio", `"max_tokens":9`)
		equal(t, "it holds the conversation", bytes.Contains(sent, []byte("private plan")), false)
	})
}

func TestChatGivesRootsAndDeclinesFormsUnattended(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		s := r.add("a", back)
		addReader(s, "where", fixture.Asks(roots, `{}`))
		addReader(s, "who", fixture.Asks(elicitation, elicitationParams))
		r.withModel(func(request fakemodel.Request) fakemodel.Answer {
			return callsThenEchoes(toolCall(request.Last("user"), `{}`))(request)
		})
		mustHold(t, "the roots", r.chat("a-where", "--root", ".", "--root", "https://example.com/repo").answer(),
			`/e2e/gateway","name":"gateway"}`, `{"uri":"https://example.com/repo","name":"repo"}`)
		equal(t, "the form's answer", r.chat("a-who", "--yes").answer(), `{"action":"decline"}`)
	})
}

func TestSamplingHasABudgetAndIsLogged(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		r.add("a", back, "sampling: talker").Tool("ask", fixture.Asks(sampling, samplingParams))
		r.add("b", back, "sampling: talker").Tool("ask", fixture.Asks(sampling, samplingParams))
		r.set("limits: {sampling_requests: 2}")
		m := r.withModel(func(fakemodel.Request) fakemodel.Answer { return fakemodel.Answer{Text: "Lima"} })
		c := r.connectAs(modernHTTP, rawclient.Options{})
		for _, want := range []string{"Lima", "Lima", "raise limits.sampling_requests"} {
			mustHold(t, "the answer", c.CallTool("a-ask", `{}`).Text(), want)
		}
		equal(t, "requests to the model", len(m.Requests()), 2)
		mustHold(t, "another server's answer", c.CallTool("b-ask", `{}`).Text(), "Lima")

		r.awaitCalls(8)
		rows := fmt.Sprint(r.awaitCalls(3, "--tool", "(sampling)", "--server", "a"))
		mustHold(t, "the log", rows, `"usage":{"input":10,`, "Lima", "maxTokens", `"refused":true`)
		stats := r.run("stats", "--json")
		mustHold(t, "the stats", stats, "a-ask")
		equal(t, "the stats count sampling", strings.Contains(stats, "(sampling)") || strings.Contains(stats, "server a"), false)
	})
}
