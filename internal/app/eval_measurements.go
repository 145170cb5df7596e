package app

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/eval"
)

// maxDraftAnswers bounds the memory that tests of drafts hold.
const maxDraftAnswers = 20_000

// ErrMeasuring says that the same thing is being measured already.
var ErrMeasuring = errors.New("a run is under way; wait for it, or stop it")

// A Measurement is how a run in the background stands.
type Measurement struct {
	State string `json:"state"` // running, done, stopped or failed
	eval.Progress
	SecondsLeft int    `json:"seconds_left"` // 0 until it can be told
	Run         string `json:"run,omitempty"`
	Error       string `json:"error,omitempty"`
}

// measurements has the latest run of the menu, under "", and of each tool's
// draft. Measure starts a goroutine for each; close ends them and waits.
type measurements struct {
	mu      sync.Mutex // covers latest, all that it points to, and closed
	latest  map[string]*measuring
	closed  bool
	running sync.WaitGroup

	drafts    draftAnswers
	casesFile sync.Mutex // is held while a case is added
}

type measuring struct {
	Measurement
	stop context.CancelFunc
}

// Measure starts a plan, which runs on after the request for it has ended.
func (a *App) Measure(ctx context.Context, plan *MeasurePlan) error {
	m := &a.measurements
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return errors.New("maitre is stopping")
	}
	if last := m.latest[plan.request.Tool]; last != nil && last.State == "running" {
		return ErrMeasuring
	}
	if m.latest == nil {
		m.latest = map[string]*measuring{}
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	job := &measuring{Measurement{State: "running"}, stop}
	m.latest[plan.request.Tool] = job
	m.running.Go(func() {
		defer stop()
		a.measure(ctx, plan, job)
	})
	return nil
}

func (a *App) measure(ctx context.Context, plan *MeasurePlan, job *measuring) {
	m := &a.measurements
	var pace eval.Pace
	options := RunOptions{Profile: plan.request.Profile, OnProgress: func(p eval.Progress) {
		m.mu.Lock()
		defer m.mu.Unlock()
		job.Progress, job.SecondsLeft = p, int(math.Ceil(pace.Left(p, time.Now()).Seconds()))
	}}
	report, err := a.RunEval(ctx, options, func(s *eval.Session) (eval.Report, error) {
		if plan.tools.Compare != nil {
			s.Journal = &m.drafts
		}
		return plan.run(ctx, s)
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	switch job.SecondsLeft = 0; {
	case report != nil:
		job.State, job.Run = "done", report.Head().ID
	case ctx.Err() != nil:
		job.State = "stopped"
	default:
		job.State, job.Error = "failed", a.Config().Redact(err.Error())
	}
}

// Measurement returns the latest run of a tool's draft, or of the menu for "". It is nil if there was none.
func (a *App) Measurement(tool string) *Measurement {
	a.measurements.mu.Lock()
	defer a.measurements.mu.Unlock()
	if job := a.measurements.latest[tool]; job != nil {
		return new(job.Measurement)
	}
	return nil
}

// StopMeasuring stops that run. The same plan goes on from its answers.
func (a *App) StopMeasuring(tool string) {
	a.measurements.mu.Lock()
	defer a.measurements.mu.Unlock()
	if job := a.measurements.latest[tool]; job != nil {
		job.stop()
	}
}

func (m *measurements) close() {
	m.mu.Lock()
	m.closed = true
	for _, job := range m.latest {
		job.stop()
	}
	m.mu.Unlock()
	m.running.Wait()
}

// draftAnswers is a journal that outlasts its runs, so that each further draft
// asks nothing about the saved menu, and is held to the same answers.
type draftAnswers struct {
	mu      sync.Mutex
	answers map[string][]byte
}

func (d *draftAnswers) Answer(_ context.Context, request string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.answers[request], nil
}

func (d *draftAnswers) Keep(_ context.Context, request string, answer []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.answers == nil || len(d.answers) >= maxDraftAnswers {
		d.answers = map[string][]byte{}
	}
	d.answers[request] = answer
	return nil
}

func (d *draftAnswers) Forget(_ context.Context, requests []string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, request := range requests {
		delete(d.answers, request)
	}
	return nil
}
