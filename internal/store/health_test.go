package store

import (
	"slices"
	"testing"
	"time"
)

func TestKilledRunnerExpiresWithItsRestarts(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	s := open(t, t.TempDir())
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(s.PutRunner(ctx, Runner{ID: "alive", Report: []byte("{}")}, now.Add(time.Hour)))
	check(s.PutRunner(ctx, Runner{ID: "killed", Report: []byte("{}")}, now.Add(time.Minute)))
	for _, runner := range []string{"alive", "alive", "killed"} {
		check(s.AskRestart(ctx, runner, "files"))
	}
	runners, err := s.Runners(ctx, now.Add(2*time.Minute))
	if err != nil || len(runners) != 1 || runners[0].ID != "alive" {
		t.Errorf("runners: %v, %v", runners, err)
	}

	check(s.PutRunner(ctx, Runner{ID: "killed", Report: []byte("{}")}, now.Add(-time.Second)))
	for _, step := range []struct {
		runner string
		want   []string
	}{{"alive", []string{"files"}}, {"alive", nil}, {"killed", nil}} {
		if got, err := s.TakeRestarts(ctx, step.runner); err != nil || !slices.Equal(got, step.want) {
			t.Errorf("restarts of %s: %v, %v; want %v", step.runner, got, err, step.want)
		}
	}
}
