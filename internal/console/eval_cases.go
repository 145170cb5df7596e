package console

import (
	"net/http"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

type casesSummary struct {
	File         string   `json:"file"`
	Cases        int      `json:"cases"`
	ModelWritten int      `json:"model_written"`
	Error        string   `json:"error,omitempty"` // why the file cannot be read
	Models       []string `json:"models"`          // that could be asked about them
}

func (c *Console) getCases(*http.Request) (any, error) {
	cfg := c.app.Config()
	s := casesSummary{File: cfg.CasesPath(), Models: []string{}}
	for _, m := range cfg.Models {
		s.Models = append(s.Models, m.Name)
	}
	all, err := c.app.Cases()
	if err != nil {
		s.Error, all = cfg.Redact(err.Error()), nil
	}
	for _, one := range all {
		if s.Cases++; one.WrittenBy != "" {
			s.ModelWritten++
		}
	}
	return s, nil
}

// A typedCase is what a page may say of a case.
type typedCase struct {
	Query     string     `json:"query"`
	Tools     wire.Value `json:"tools"`
	Arguments wire.Value `json:"arguments"`
}

func (t typedCase) line() wire.Value {
	return wire.Object{}.Set("query", wire.String(t.Query)).Set("tools", t.Tools).Set("arguments", t.Arguments).Encode()
}

func (c *Console) addCase(r *http.Request) (any, error) {
	profile, err := c.profileOf(r)
	if err != nil {
		return nil, err
	}
	body, err := readJSON[typedCase](r)
	if err != nil {
		return nil, err
	}
	added, err := c.app.TypedCase(body.line())
	if err != nil {
		return nil, c.unfit(err)
	}
	count, err := c.app.AddCase(r.Context(), profile, added)
	if err != nil {
		return nil, c.unfit(err)
	}
	return map[string]any{"file": c.app.Config().CasesPath(), "cases": count}, nil
}

func (c *Console) unfit(err error) error {
	return failf(http.StatusUnprocessableEntity, "%s", c.app.Config().Redact(err.Error()))
}

func (c *Console) getCallAsCase(r *http.Request) (any, error) {
	call, err := c.callOf(r)
	if err != nil {
		return nil, err
	}
	arguments, whole := c.app.CaseArguments(r.Context(), call)
	return struct {
		Tool      string     `json:"tool"`
		Arguments wire.Value `json:"arguments,omitempty"`
		Whole     bool       `json:"whole"`
	}{call.Tool, arguments, whole}, nil
}
