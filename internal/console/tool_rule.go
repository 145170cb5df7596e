package console

import (
	"net/http"
	"slices"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/lint"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

type ruleEdit struct {
	Path  []string   `json:"path"`
	Value wire.Value `json:"value,omitempty"`
}

type writtenRule struct {
	Source       wire.Value `json:"source"`
	SourceTokens int        `json:"source_tokens"`
	Rule         wire.Value `json:"rule,omitempty"`
	Admit        []ruleEdit `json:"admit"`
	AdmitWarning string     `json:"admit_warning,omitempty"`
}

func (c *Console) getRule(r *http.Request) (any, error) {
	server, original := r.URL.Query().Get("server"), r.URL.Query().Get("original")
	source, err := c.toolSource(server, original)
	if err != nil {
		return nil, err
	}
	rule, err := c.app.WrittenRule(server, original)
	if err != nil {
		return nil, failf(http.StatusConflict, "%s", c.app.Config().Redact(err.Error()))
	}
	admit, warning := admittingEdits(c.app.Config().Server(server), original, c.app.ToolNames(server))
	return writtenRule{source, tokens.Tool(source), rule, admit, warning}, nil
}

func (c *Console) toolSource(server, original string) (wire.Value, error) {
	if source := c.app.ToolSource(server, original); source != nil {
		return source, nil
	}
	if server == config.WorkflowServer && len(c.app.Config().Workflows) > 0 {
		return nil, failf(http.StatusNotFound, "a workflow has no rule to edit here; change it under workflows in the config file")
	}
	return nil, failf(http.StatusNotFound, "no running server %q has a tool %q; /api/menu lists each tool's server and original", server, original)
}

// A draftRequest names a tool, and edits whose paths start at its rule.
type draftRequest struct {
	Server   string     `json:"server"`
	Original string     `json:"original"`
	Edits    []ruleEdit `json:"edits"`
}

func (d draftRequest) configEdits() (edits []config.Edit) {
	for _, edit := range d.Edits {
		edits = append(edits, config.Edit{Path: append([]string{"servers", d.Server, "tools", d.Original}, edit.Path...), Value: edit.Value})
	}
	return edits
}

func (c *Console) draftOf(r *http.Request) (body draftRequest, draft *app.Draft, err error) {
	profile, err := c.profileOf(r)
	if err != nil {
		return body, nil, err
	}
	if body, err = readJSON[draftRequest](r); err != nil {
		return body, nil, err
	}
	if _, err = c.toolSource(body.Server, body.Original); err != nil {
		return body, nil, err
	}
	if draft, err = c.app.DraftTool(profile, body.Server, body.Original, c.draftEdits(body)); err != nil {
		return body, nil, failf(http.StatusUnprocessableEntity, "%s", c.app.Config().Redact(err.Error()))
	}
	return body, draft, nil
}

type draftedTool struct {
	Name       string            `json:"name"`
	Variant    string            `json:"variant"`
	Definition wire.Value        `json:"definition"`
	Tokens     int               `json:"tokens"`
	Hidden     map[string]string `json:"hidden"` // the key that hid each parameter
}

type rulePreview struct {
	Tools    []draftedTool `json:"tools"`
	Withheld string        `json:"withheld,omitempty"`
	Warnings []string      `json:"warnings"`
}

func (c *Console) previewRule(r *http.Request) (any, error) {
	_, draft, err := c.draftOf(r)
	if err != nil {
		return nil, err
	}
	preview := rulePreview{Tools: []draftedTool{}, Withheld: draft.Withheld, Warnings: append([]string{}, draft.Warnings...)}
	for _, tool := range draft.Tools {
		hidden := map[string]string{}
		for _, param := range tool.Hidden {
			hidden[param.Name] = param.By
		}
		preview.Tools = append(preview.Tools, draftedTool{tool.Name, tool.Variant, tool.Definition, tokens.Tool(tool.Definition), hidden})
	}
	return preview, nil
}

// lintRule is apart from the preview because it reads the whole menu, which takes longer.
func (c *Console) lintRule(r *http.Request) (any, error) {
	body, draft, err := c.draftOf(r)
	if err != nil {
		return nil, err
	}
	saved, err := c.menuSummaryOf(r)
	if err != nil {
		return nil, err
	}
	findings := saved.findings
	if len(body.Edits) > 0 {
		findings = lint.Check(withDraft(saved.menu, body, draft), draft.Config)
	}
	return lint.JSON(slices.DeleteFunc(slices.Clone(findings), func(f lint.Finding) bool {
		return !slices.ContainsFunc(draft.Tools, func(tool *menu.Tool) bool { return tool.Name == f.Tool })
	})), nil
}

// withDraft keeps the tool's place, since a look-alike is reported on the later of two tools.
func withDraft(saved *menu.Menu, body draftRequest, draft *app.Draft) *menu.Menu {
	isIt := func(tool *menu.Tool) bool { return tool.Server == body.Server && tool.Original == body.Original }
	m := *saved
	m.Tools = slices.DeleteFunc(slices.Clone(saved.Tools), isIt)
	at := slices.IndexFunc(saved.Tools, isIt)
	if at < 0 {
		at = len(m.Tools)
	}
	m.Tools = slices.Insert(m.Tools, at, draft.Tools...)
	return &m
}
