package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/tune"
	"github.com/maitre-mcp/maitre/internal/store"
)

// RunOptions say how a long run is carried out.
type RunOptions struct {
	Profile    string // that is measured, if not the App's own
	Fresh      bool   // ask again what an unfinished run has had answered
	OnProgress func(eval.Progress)
}

// A RunSummary is a stored run as a list shows it.
type RunSummary struct {
	eval.Header
	Summary string `json:"summary"`
	Config  string `json:"config"`
}

// forgetful is a journal that keeps answers, but gives none back.
type forgetful struct{ store.Journal }

func (forgetful) Answer(context.Context, string) ([]byte, error) { return nil, nil }

// RunEval carries out work and stores its report. If it stops early, or some of
// its requests fail, the same work goes on from the answers that it had.
func (a *App) RunEval(ctx context.Context, options RunOptions, work func(*eval.Session) (eval.Report, error)) (eval.Report, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	journal := s.Journal(a.ConfigID())
	session := &eval.Session{Journal: journal, OnProgress: options.OnProgress}
	if options.Fresh {
		session.Journal = forgetful{journal}
	}
	report, err := work(session)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	report.Head().Profile = cmp.Or(options.Profile, a.options.Profile)
	if err := a.storeRun(ctx, s, report); err != nil {
		return nil, err
	}
	if session.Whole() {
		err = journal.Forget(ctx, session.Requests())
	}
	return report, err
}

func (a *App) storeRun(ctx context.Context, s *store.Store, report eval.Report) (err error) {
	head := report.Head()
	head.ID = strings.ToLower(rand.Text()[:10])
	run := store.EvalRun{ID: head.ID, Kind: head.Kind, Config: a.ConfigID(), Time: time.Now()}
	if run.Summary, err = json.Marshal(RunSummary{*head, report.Summary(), run.Config}); err != nil {
		return err
	}
	if run.Report, err = json.Marshal(report); err != nil {
		return err
	}
	return s.AddEvalRun(ctx, run)
}

// EvalRuns returns the newest stored runs, of any config.
func (a *App) EvalRuns(ctx context.Context, limit int) ([]RunSummary, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := s.EvalRuns(ctx, limit)
	summaries := make([]RunSummary, len(runs))
	for i, run := range runs {
		if err := json.Unmarshal(run.Summary, &summaries[i]); err != nil {
			return nil, err
		}
		summaries[i].Config = run.Config // see store.Adopt
	}
	return summaries, err
}

// StoredRun returns the report of a stored run.
func (a *App) StoredRun(ctx context.Context, id string) (eval.Report, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	kind, encoded, err := s.EvalReport(ctx, id)
	if err != nil {
		return nil, err
	}
	report := map[string]eval.Report{eval.KindTools: new(eval.ToolsReport), eval.KindBias: new(eval.BiasReport), eval.KindTune: new(tune.Report)}[kind]
	if report == nil {
		return nil, fmt.Errorf("run %s is of a kind that this release does not know, %q; upgrade maitre", id, kind)
	}
	return report, json.Unmarshal(encoded, report)
}

// StoredTuning returns a stored run of tune, if the tools that it rewords still read as they did.
func (s *Subject) StoredTuning(ctx context.Context, id string) (*tune.Report, error) {
	stored, err := s.app.StoredRun(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("run %q: %w", id, err)
	}
	report, ok := stored.(*tune.Report)
	if !ok || len(report.Proposals) == 0 {
		return nil, fmt.Errorf("run %s proposes no change", id)
	}
	if report.Profile != s.profile {
		return nil, fmt.Errorf("run %s is of another menu; give --profile %q", id, report.Profile)
	}
	m, err := s.Menu(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, proposal := range report.Proposals {
		if proposal.State(m.Source) == tune.Stale {
			return nil, fmt.Errorf("%s has changed since run %s; tune again, or accept the other tools in the console", proposal.Tool, id)
		}
	}
	return report, nil
}
