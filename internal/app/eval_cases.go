package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

// Cases returns the config's cases: none if their file is absent or empty.
func (a *App) Cases() ([]cases.Case, error) {
	path := a.Config().CasesPath()
	if text, err := fsutil.ReadText(path); path == "" || errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return nil, nil
	}
	return cases.Read(path)
}

// TypedCase reads a case that a person has typed. It refuses a secret, since cases go to models.
func (a *App) TypedCase(line wire.Value) (cases.Case, error) {
	c, err := cases.Parse(line)
	if cfg := a.Config(); err == nil && (cfg.Redact(string(line)) != string(line) || cfg.Redact(c.Query) != c.Query) {
		err = errors.New("this holds one of the config's secrets, and cases are sent to models; take it out")
	}
	c.Place = "the request"
	return c, err
}

// AddCase appends a case to the config's file, and returns how many that now has.
func (a *App) AddCase(ctx context.Context, profile string, c cases.Case) (count int, err error) {
	path := a.Config().CasesPath()
	if path == "" {
		return 0, errors.New(`this maitre has no config file, so its cases have no place; make one with "maitre init"`)
	}
	m := a.Menu(ctx, profile)
	for _, name := range c.Tools {
		if tool := m.Tool(name); tool == nil || !tool.ForModel() {
			return 0, fmt.Errorf("the menu offers a model no tool %q; choose one that it has", name)
		}
	}
	a.measurements.casesFile.Lock()
	defer a.measurements.casesFile.Unlock()
	known, err := a.Cases()
	if err != nil {
		return 0, err
	}
	for _, other := range known {
		if other.Query == c.Query && len(other.Messages)+len(c.Messages) == 0 {
			return 0, fmt.Errorf("%s has this request already; change it there", other.Place)
		}
	}
	return len(known) + 1, cases.Append(path, c)
}

// CaseArguments returns what a case may ask for of a logged call's arguments, or
// nil. It leaves out hidden and redacted values, which no model could give.
func (a *App) CaseArguments(ctx context.Context, call store.Call) (arguments wire.Value, whole bool) {
	logged, err := wire.Validate([]byte(call.Arguments))
	if err != nil || call.ArgumentsCut || !logged.IsObject() {
		return nil, call.ArgumentsSize <= int64(len("{}"))
	}
	if a.CheckProfile(call.Profile) == nil {
		if tool := a.Menu(ctx, call.Profile).Tool(call.Tool); tool != nil {
			logged = tool.Mask(logged) // it may hide more now than it did then
		}
	}
	return withoutMarks(logged), !calllog.IsRedacted(string(logged))
}

// withoutMarks drops a list whole, since a case's list must match in full.
func withoutMarks(v wire.Value) wire.Value {
	if !calllog.IsRedacted(string(v)) {
		return v
	}
	if !v.IsObject() {
		return nil
	}
	kept := v.MapMembers(func(key string, value wire.Value) wire.Value {
		if calllog.IsRedacted(key) {
			return nil
		}
		return withoutMarks(value)
	})
	if len(kept.Object()) == 0 {
		return nil
	}
	return kept
}
