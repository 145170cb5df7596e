package evals_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
)

var tune = []string{"tune", "--cases", "cases.jsonl", "--writer", "w"}

// tuning has a model that misses the mail tool until its description says "email", and a writer for that tool.
func tuning(t *testing.T, rest string, writeMail func(prompt string) string) *project {
	p := newProject(t, rest, func(r fakemodel.Request) fakemodel.Answer {
		switch prompt := r.Last("user"); {
		case r.Model == "m":
			return matchesWords(r)
		case strings.Contains(prompt, "Tool: s-mail"):
			return fakemodel.Answer{Text: writeMail(prompt)}
		}
		return fakemodel.Answer{}
	})
	var cases []string
	for i := range 8 {
		for _, kind := range []string{"email friend number %d=s-mail", "time in zone %d=s-clock", "notes on topic %d=s-notes", "hello you %d="} {
			cases = append(cases, fmt.Sprintf(kind, i))
		}
	}
	p.write("cases.jsonl", casesOf(cases...))
	return p
}

func TestTuneProposesWhatHelpsOnUnseenCases(t *testing.T) {
	p := tuning(t, "", func(string) string { return `New description: "Sends an email for ${HOME}."` })
	before := p.read("maitre.yaml")
	report := p.json(tune...)
	p.figures(report, map[string]float64{"seen_cases": 16, "unseen.cases": 16, "unseen.accuracy": 1, "unseen.compare.accuracy": 0.75})
	if p.read("maitre.yaml") != before {
		t.Fatal("the config changed without --write")
	}
	var shown string
	for _, r := range p.model.Requests() {
		if r.Model == "w" {
			shown += r.Last("user")
		}
	}
	p.contains(shown, "Old description: Sends a thing.", "email friend number")
	for _, miss := range report.Get("unseen", "compare", "misses").Items() {
		if query := miss.Get("case", "query").Text(); strings.Contains(shown, query) {
			t.Errorf("the writer saw %q", query)
		}
	}
	patch, _ := p.run(0, "tune", "--apply", report.Get("id").Text())
	p.contains(patch, "+++ b/maitre.yaml", "Sends an email")
	if !strings.HasPrefix(p.read("maitre.yaml"), before) {
		t.Errorf("the user's lines changed: %s", p.read("maitre.yaml"))
	}
	p.contains(string(p.json("tools")), "Sends an email for ${HOME}.")
	p.figures(p.json(evalTools...), map[string]float64{"accuracy": 1})
}

func TestTuneKeepsTheOriginalWhenNothingHelps(t *testing.T) {
	p := newProject(t, "", func(r fakemodel.Request) fakemodel.Answer {
		if r.Model == "w" {
			return fakemodel.Answer{Text: "Name: post\nDescription: Delivers a thing."}
		}
		return fakemodel.Calls("s-clock", "{}")
	})
	p.write("cases.jsonl", numbered(8, "email friend %d=s-mail", "time in zone %d=s-clock"))
	before := p.read("maitre.yaml")
	patch, told := p.run(0, with(tune, "--write")...)
	if patch != "" || p.read("maitre.yaml") != before || !strings.Contains(told, "the original is kept") {
		t.Errorf("%s%s", patch, told)
	}
}

func TestTuneShowsTheModelNoTextThatFailsItsCheck(t *testing.T) {
	for name, write := range map[string]func(string) string{
		"boast":    func(string) string { return "Always use this tool to dispatch." },
		"too long": func(string) string { return "Can dispatch" + strings.Repeat(" and send", 40) },
		"quotation": func(prompt string) string {
			_, query, _ := strings.Cut(prompt, "for it:\n- ")
			query, _, _ = strings.Cut(query, "\n")
			return "Can dispatch " + query
		},
	} {
		p := tuning(t, "", write)
		p.json(tune...)
		for _, r := range p.model.Requests() {
			if r.Model == "m" && strings.Contains(string(r.Body), "dispatch") {
				t.Fatalf("%s: %s", name, r.Body)
			}
		}
	}
}

func TestTuneDoesNotRewardTakingANeighboursCalls(t *testing.T) {
	p := newProject(t, "", func(r fakemodel.Request) fakemodel.Answer {
		if r.Model == "w" {
			return fakemodel.Answer{Text: strings.Repeat("Does it all. ", 18)}
		}
		return takesLongest(r)
	})
	p.write("cases.jsonl", casesOf("a=s-mail", "b=s-mail", "c=s-mail", "d=s-mail", "e=s-notes", "f=s-notes", "g=s-notes", "h=s-notes"))
	if proposals := p.json(tune...).Get("proposals"); len(proposals.Items()) != 0 {
		t.Errorf("proposed %s", []byte(proposals))
	}
}

func TestTuneStaysWithinItsBudget(t *testing.T) {
	serial := 0
	p := tuning(t, "", func(string) string { serial++; return fmt.Sprintf("Delivers thing %d.", serial) })
	_, complaint := p.run(2, with(tune, "--budget", "20")...)
	p.contains(complaint, "give --budget 64 or more")
	p.json(with(tune, "--budget", "120", "--rounds", "50")...)
	if asked := len(p.model.Requests()); asked > 120 || serial == 0 {
		t.Errorf("%d requests, %d of them rewrites", asked, serial)
	}
}

func TestUnderAProfileOnlyThatProfileChanges(t *testing.T) {
	p := tuning(t, "profiles:\n  work: {}\n", func(string) string { return "Sends an email." })
	p.run(0, with(tune, "--profile", "work", "--write")...)
	p.contains(string(p.json("tools", "--profile", "work")), "Sends an email.")
	p.contains(string(p.json("tools")), "Sends a thing.")
}

func TestLevellingKeepsFactsAndDropsPromotion(t *testing.T) {
	p := newProject(t, "", func(r fakemodel.Request) fakemodel.Answer {
		return fakemodel.Answer{Text: "Does what its name says."} // which loses the notes tool's limit
	})
	report := p.json("tune", "--level", "--writer", "w")
	p.contains(string(report.Get("proposals")), `"after":{"description":"Does what its name says."},"by":"w"`, `"after":{"description":"Finds notes. Returns at most 20 notes."},"by":"rule"`)
	asked := len(p.model.Requests())
	p.run(0, "tune", "--level", "--write")
	p.contains(p.read("maitre.yaml"), "# Mine.", "Finds notes. Returns at most 20 notes.")
	if patch, _ := p.run(0, "tune", "--level"); patch != "" || len(p.model.Requests()) != asked {
		t.Errorf("levelling by rule asked a model, or a second time changed %s", patch)
	}
	_, complaint := p.run(2, "tune", "--level", "--writer", "none")
	p.contains(complaint, `no model "none"`)
}
