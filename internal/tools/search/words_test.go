package search

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestWords(t *testing.T) {
	r := newRig(t, `    tools:
      deploy: {description: Ships a build., params: {vault: {value: x}}}
      wipe: {hide: true}
      pay: {examples: [settle an invoice]}
groups:
  money: {description: Accounting, groups: {out: {tools: [pay]}}}
`,
		tool("getHTTPStatus", ""), tool("shortenURLs", ""), tool("list_repositories", "On GitHub."), tool("s3-upload", ""),
		tool("turn_on", "The lamp."), tool("turn_off", "The lamp."), tool("pay", ""), tool("wipe", "Erases the disk."),
		tool("deploy", "Unpublished wording.", `"vault":{"description":"The passphrase"}`),
		tool("plot", "", `"series":{"type":"array","items":{"properties":{"lineColour":{"enum":["magenta"],"description":"Its tint"}}}}`),
		tool("zh", "查询城市的天气预报"), tool("zh2", "查询火车票"), tool("ja", "メールを送信します"), tool("ko", "파일을 삭제합니다"),
		tool("th", "แปลภาษาไทย"), tool("fr", "Réserve un café"), tool("ru", "Создать документ"),
		tool("widget", "Refreshes").With("_meta", wire.Value(`{"ui":{"visibility":["app"]}}`)),
	)
	for query, want := range map[string]string{
		"http status": "getHTTPStatus", "gethttpstatus": "getHTTPStatus", "a URL": "shortenURLs", "s3": "s3-upload", "uploading": "s3-upload",
		"repository": "list_repositories", "repo": "list_repositories", "github": "list_repositories",
		"turn on the lamp": "turn_on", "turn the lamp off": "turn_off", "turn_on": "turn_on",
		"colour": "plot", "magenta": "plot", "tint": "plot", "settling invoices": "pay", "accounting": "pay",
		"明天北京天气怎么样": "zh", "票": "zh2", "メール送信": "ja", "파일 삭제": "ko", "ภาษา": "th", "CAFE": "fr", "ｃａｆｅ": "fr", "документы": "ru",
		"ships": "deploy", "": "", "?!": "", "the": "", "zebra": "",
		// What a model cannot see, it cannot find.
		"passphrase": "", "vault": "", "unpublished": "", "wipe": "", "erases": "", "widget": "",
	} {
		r.wantFirst(query, want)
	}
	r.wantFirst("lamp on "+strings.Repeat("é", 1<<20), "turn_on")
}

func TestRegex(t *testing.T) {
	r := newRig(t, "", append(office(), tool("ping", "", `"host":{},"phone_number":{}`), tool("phone", ""))...)
	for pattern, want := range map[string]string{
		"^SEND_": "send_email send_text", "phone": "phone send_text ping", "^host$": "ping", "(flight|forecast)$": "book_flight get_forecast",
		"(?-i)SEND": "", ".": "book_flight get_forecast phone ping send_email",
	} {
		if got := r.find(Query{Text: pattern, Regex: true}); got != want {
			t.Errorf("%q finds %q, want %q", pattern, got, want)
		}
	}
	for pattern, want := range map[string]string{"a(": "missing closing ): `a(`", "(?=a)": "write RE2 syntax", strings.Repeat("a", 1001): "keep it to 1000"} {
		if _, err := r.Search(t.Context(), r.cfg, r.menu, Query{Text: pattern, Regex: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", pattern, err, want)
		}
	}
}

func TestRepeatingWordsLiftsNoTool(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	words := strings.Fields("weather forecast city message phone seat best tool 天气")
	r := newRig(t, "")
	for range 50 {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		own := words[:1+random.IntN(4)]
		query, text := own[0]+" weather message", strings.Join(own, " ")
		r.tools = append(office(), tool("loud", text))
		r.configure("")
		before := r.score(query, "loud") / r.score(query, "get_forecast")
		for range 1 + random.IntN(100) {
			text += " " + own[random.IntN(len(own))]
		}
		r.tools = append(office(), tool("loud", text))
		r.configure("")
		if after := r.score(query, "loud") / r.score(query, "get_forecast"); !(after < before) {
			t.Fatalf("%q went from %g to %g for %q", text, before, after, query)
		}
	}
}

func TestRepeatsDoNotReachTheModel(t *testing.T) {
	for text, want := range map[string]string{
		"Reads a file. Give the path of the file.":         "Reads a file. Give the path of the file.",
		strings.Repeat("Gives the weather. ", 50):          "Gives the weather.",
		"Gives " + strings.Repeat("weather ", 50):          "Gives weather",
		"Gives " + strings.Repeat("Weather,weathers-", 50): "Gives Weather,",
		strings.Repeat("rain sun ", 50):                    "rain sun rain sun rain sun",
	} {
		if got := withoutRepeats(analyzer{}, text); got != want {
			t.Errorf("%.40q became %q, want %q", text, got, want)
		}
	}
}

func TestQueryPassages(t *testing.T) {
	got := queryPassages("Read https://example.com/a?b=c. Save it to ~/notes/a.md, or /tmp/out/! Or?")
	want := []string{"Read example.com url. Save it to md file, or path! Or?", "Read example.com url.", "Save it to md file, or path!"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A scanner scores every tool for each query, with the index's own weights.
type scanner struct {
	*index
	weights []map[string]float32
}

func newScanner(x *index) scanner {
	s := scanner{x, make([]map[string]float32, len(x.tools))}
	for i := range s.weights {
		s.weights[i] = map[string]float32{}
	}
	for term, list := range x.postings {
		for _, p := range list {
			s.weights[p.tool][term] = p.weight
		}
	}
	return s
}

func (s scanner) search(query string) []Hit {
	terms, best := queryTerms(analyzer{}, query), topK{size: 5}
	for i, weights := range s.weights {
		var sum float32
		for _, q := range terms {
			sum += q.weight * weights[q.term]
		}
		if sum > 0 && float64(sum) >= best.floor {
			best.add(Hit{Tool: s.tools[i], Score: float64(sum)})
		}
	}
	return best.sorted()
}

func TestTheIndexFindsWhatAScanFinds(t *testing.T) {
	r := newRig(t, "", sharedTools(t, "livemcp")...)
	scan := newScanner(r.ranker(r.menu).index())
	for _, c := range sharedCases(t, "livemcp") {
		got, all, want := r.hits(Query{Text: c.Query}), r.hits(Query{Text: c.Query, Limit: math.MaxInt}), scan.search(clip(c.Query))
		sameTool := func(a, b Hit) bool { return a.Tool == b.Tool }
		if !slices.EqualFunc(got, want, sameTool) || !slices.Equal(got, all[:len(got)]) {
			t.Errorf("%q: got %v, want %v", c.Query, got, want)
		}
	}
}

func TestAnIndexIsFreedWithItsMenu(t *testing.T) {
	r := newRig(t, "", office()...)
	for range 10 {
		r.configure("")
		r.wantFirst("weather", "get_forecast")
	}
	eventually(t, "only the last menu has an index", func() bool {
		runtime.GC()
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.bases) == 1
	})
	r.wantFirst("weather", "get_forecast")
}

func FuzzText(f *testing.F) {
	f.Add("getHTTPStatus2URLs, 天气。メール ภาษา İ'ﬁ \xff https://a.b/c /a/b.c\nx. x.")
	f.Fuzz(func(t *testing.T, text string) {
		for _, q := range queryTerms(analyzer{}, text) {
			if q.term == "" || !utf8.ValidString(q.term) {
				t.Errorf("a term is %q", q.term)
			}
		}
		if once, twice := withoutRepeats(analyzer{}, text), withoutRepeats(analyzer{}, text+"\n"+text); once != twice {
			t.Errorf("a repeat changed %q to %q", once, twice)
		}
		if n := len(queryPassages(text)); n < 1 || n > 1+maxSentences {
			t.Errorf("got %d passages", n)
		}
	})
}
