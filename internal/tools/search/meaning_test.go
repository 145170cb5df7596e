package search

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// An endpoint gives vectors with an axis for each of a few topics.
type endpoint struct {
	settings string
	texts    atomic.Int64
	broken   atomic.Bool
	longer   atomic.Bool
	hold     sync.RWMutex
	seen     sync.Map // of texts
}

func newEndpoint(t *testing.T) *endpoint {
	e := &endpoint{}
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	e.settings = fmt.Sprintf("search: {embeddings: e}\nmodels: {e: {url: %q, key: sk-very-secret, retries: 0}}\n", server.URL)
	return e
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.hold.RLock()
	defer e.hold.RUnlock()
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || e.broken.Load() {
		http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		return
	}
	var data []map[string]any
	for _, text := range request.Input {
		e.seen.Store(text, true)
		vector := []float32{1, 0, 0}
		for axis, topic := range [][]string{{"weather", "umbrella", "下雨"}, {"airplane", "holiday"}} {
			for _, word := range topic {
				vector[axis+1] += 9 * float32(strings.Count(text, word))
			}
		}
		if e.longer.Load() {
			vector = append(vector, 0)
		}
		data = append(data, map[string]any{"embedding": vector})
	}
	e.texts.Add(int64(len(data)))
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

func TestWordsAnswerWhileVectorsAreBuilt(t *testing.T) {
	e := newEndpoint(t)
	e.hold.Lock()
	r := newRig(t, e.settings, office()...)
	r.wantFirst("weather", "get_forecast")
	r.wantFirst("umbrella", "")
	if status := r.status(); status.State != Building {
		t.Errorf("got %+v", status)
	}
	e.hold.Unlock()
	r.await(Ready)
	r.wantFirst("umbrella", "get_forecast")
	r.wantFirst("会下雨吗", "get_forecast")
	r.configure("")
	r.wantFirst("umbrella", "")
}

func TestOnlyNewTextsAreEmbedded(t *testing.T) {
	e := newEndpoint(t)
	r := newRig(t, e.settings, office()...)
	r.Prepare(r.cfg, r.menu, Learner{})
	eventually(t, "the tools are embedded before any search", func() bool { return e.texts.Load() == 4 })
	r.await(Ready)
	r.restart()
	r.configure("    tools: {send_text: {description: Rings a phone.}}\n" + e.settings)
	if r.await(Ready); e.texts.Load() != 5 {
		t.Errorf("%d texts were embedded, want 5", e.texts.Load())
	}
	r.configure(strings.Replace(e.settings, "retries", "model: other, retries", 1))
	if r.await(Ready); e.texts.Load() != 9 {
		t.Errorf("with another model, %d texts were embedded, want 9", e.texts.Load())
	}
}

func TestQueriesAndToolsGetTheirModelsPrefixes(t *testing.T) {
	for keys, want := range map[string][2]string{
		"model: 'nomic-embed-text:v1.5'":            {"search_query: ", "search_document: "},
		"model: intfloat/multilingual-E5-large":     {"query: ", "passage: "},
		"model: nomic-embed-text, query_prefix: ''": {"", ""},
		"query_prefix: 'Q ', document_prefix: 'D '": {"Q ", "D "},
	} {
		e := newEndpoint(t)
		r := newRig(t, strings.Replace(e.settings, "retries", keys+", retries", 1), office()...)
		r.await(Ready)
		r.wantFirst("umbrella", "get_forecast")
		if _, asked := e.seen.LoadAndDelete(want[0] + "umbrella"); !asked {
			t.Errorf("%s: the query was not sent after %q", keys, want[0])
		}
		for text := range e.seen.Range {
			if rest, found := strings.CutPrefix(text.(string), want[1]); !found || strings.HasPrefix(rest, "search_") {
				t.Errorf("%s: %q was embedded", keys, text)
			}
		}
	}
}

func TestWordsAnswerWhileTheModelFails(t *testing.T) {
	e := newEndpoint(t)
	r := newRig(t, e.settings, office()...)
	r.await(Ready)
	for want, fault := range map[string]*atomic.Bool{"refused": &e.broken, "changed in size": &e.longer} {
		fault.Store(true)
		for range 3 {
			r.wantFirst("weather", "get_forecast")
		}
		status := r.status()
		if status.State != Failed || !strings.Contains(status.Error, want) || strings.Count(r.log.String(), want) != 1 {
			t.Errorf("got %+v and the log %s", status, r.log)
		}
		if strings.Contains(status.Error+r.log.String(), "very-secret") {
			t.Errorf("the key was shown: %+v %s", status, r.log)
		}
		fault.Store(false)
		r.encoder.failure.Store(&failure{r.encoder.recentFailure(), time.Now().Add(-retryAfter)})
		r.wantFirst("umbrella", "get_forecast")
	}
}

func TestAMissingModelIsExplained(t *testing.T) {
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	for settings, want := range map[string]string{
		"search: {embeddings: local}":                     "set HF_ENDPOINT to a mirror",
		"search: {embeddings: local, model_dir: nowhere}": "the folder needs config.json",
	} {
		r := newRig(t, settings, office()...)
		r.await(Failed)
		r.wantFirst("weather", "get_forecast")
		if got := r.status().Error; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLocalModel(t *testing.T) {
	r := newRig(t, localModel(t), append(office(), tool("zh", "查询火车票"))...)
	r.await(Ready)
	r.wantFirst("will it rain tomorrow?", "get_forecast")
	r.wantFirst("buy a plane ticket", "book_flight")
	r.wantFirst("", "")
	if hits := r.hits(Query{Text: "买火车票"}); len(hits) != 1 || hits[0].Meaning != 0 {
		t.Errorf("an English model had a say in Chinese: %+v", hits)
	}

	unmoved := r.hits(Query{Text: "rain"})
	r.Learn(Learner{}, "天气", r.menu.Tool("book_flight"))
	eventually(t, "the lesson is taken in", func() bool {
		ranker, feedback := r.rankerFor(r.cfg, r.menu, Learner{})
		_, build := r.spaceFor(r.encoder, ranker, feedback)
		return build == nil
	})
	if got := r.hits(Query{Text: "rain"}); !slices.Equal(got, unmoved) {
		t.Errorf("a lesson that the model cannot read changed %+v to %+v", unmoved, got)
	}

	before := r.score("my manager has to know", "send_email")
	r.Learn(Learner{}, "inform the boss", r.menu.Tool("send_email"))
	eventually(t, "a lesson draws a query with none of its words", func() bool { return r.score("my manager has to know", "send_email") > before })
	r.wantFirst("will it rain tomorrow?", "get_forecast")

	for n, want := range []string{"", "get_forecast"} {
		r.tools = office()[:n]
		r.configure(localModel(t))
		r.await(Ready)
		r.wantFirst("will it rain?", want)
	}
}
