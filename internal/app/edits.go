package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/config/undo"
	"github.com/maitre-mcp/maitre/internal/store"
)

// ErrNoSuchEdit says that the history has no edit with an id.
var ErrNoSuchEdit = errors.New("the history has no such edit")

// A Plan is a change of the config that is not yet written.
type Plan struct {
	Edits  []config.Edit
	Change *config.Change // its After is its Before where maitre cannot work out the new text
	// Unwritable is why the user must make the change by hand, or nil.
	Unwritable error
}

// A PastEdit is an edit in the history.
type PastEdit struct {
	store.Edit
	Record *undo.Record
}

func (a *App) readConfig() (*config.Change, error) {
	path := a.Config().Path
	if path == "" {
		return &config.Change{}, nil
	}
	data, err := fsutil.ReadNamedFile(path)
	return &config.Change{Path: path, Before: data, After: data}, err
}

// PlanEdits works out what edits would make of the config. It fails if the result would not load.
func (a *App) PlanEdits(edits []config.Edit) (*Plan, error) {
	change, err := a.readConfig()
	if err != nil {
		return nil, err
	}
	return planOn(change, edits)
}

func planOn(change *config.Change, edits []config.Edit) (*Plan, error) {
	if change.Path == "" {
		return &Plan{edits, change, errors.New(`this maitre runs without a config file; "maitre init" makes one`)}, nil
	}
	after, err := config.Splice(change.Path, change.Before, edits)
	if _, invalid := errors.AsType[*config.Error](err); invalid {
		return nil, err
	} else if err != nil {
		return &Plan{edits, change, err}, nil
	}
	change.After = after
	return &Plan{edits, change, fsutil.CheckWritable(change.Path)}, nil
}

// PlanRevert works out how to take back one edit of the history, and keep all others.
func (a *App) PlanRevert(ctx context.Context, id string) (*Plan, error) {
	history, err := a.pastEdits(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(history, func(e PastEdit) bool { return e.ID == id })
	if i < 0 {
		return nil, ErrNoSuchEdit
	}
	change, err := a.readConfig()
	if err != nil {
		return nil, err
	}
	record, file := history[i].Record, undo.NewFile(change.Path, change.Before)
	if err := record.Conflict(file); err != nil {
		return nil, err
	}
	if old, ok := record.Restore(file); ok {
		change.After = old
		return &Plan{record.Inverse(file), change, fsutil.CheckWritable(change.Path)}, nil
	}
	return planOn(change, record.Inverse(file))
}

// WritePlan writes the file and applies it.
func (a *App) WritePlan(plan *Plan) error {
	if plan.Unwritable != nil {
		return plan.Unwritable
	}
	if err := plan.Change.Write(); err != nil {
		return err
	}
	a.Reload()
	return nil
}

// RememberPlan adds a plan that was written to the history, and returns its id there.
func (a *App) RememberPlan(ctx context.Context, title string, plan *Plan) (string, error) {
	var paths [][]string
	for _, edit := range plan.Edits {
		paths = append(paths, edit.Path)
	}
	record, err := json.Marshal(undo.New(plan.Change, paths))
	if err != nil {
		return "", err
	}
	s, err := a.Store(ctx)
	if err != nil {
		return "", err
	}
	edit := store.Edit{ID: rand.Text(), Title: a.Config().Redact(title), Time: time.Now(), Undo: record}
	return edit.ID, s.AddEdit(ctx, a.ConfigID(), edit)
}

// EditHistory returns the config's edits, newest first, and the file as it is now.
func (a *App) EditHistory(ctx context.Context) ([]PastEdit, *undo.File, error) {
	history, err := a.pastEdits(ctx)
	if err != nil {
		return nil, nil, err
	}
	change, err := a.readConfig()
	return history, undo.NewFile(change.Path, change.Before), err
}

func (a *App) pastEdits(ctx context.Context) ([]PastEdit, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	edits, err := s.Edits(ctx, a.ConfigID())
	history := make([]PastEdit, len(edits))
	for i, edit := range edits {
		history[i].Edit = edit
		if err := json.Unmarshal(edit.Undo, &history[i].Record); err != nil {
			return nil, fmt.Errorf("edit %s in the store: %w", edit.ID, err)
		}
	}
	return history, err
}
