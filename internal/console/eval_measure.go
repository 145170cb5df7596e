package console

import (
	"cmp"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/eval"
)

const maxRuns = 1000

// A measureRequest names no file: the cases are the config's, and those that it holds.
type measureRequest struct {
	Model     string        `json:"model"`
	Runs      int           `json:"runs"`
	Typed     []typedCase   `json:"typed"`
	TypedOnly bool          `json:"typed_only"`
	Draft     *draftRequest `json:"draft"`
}

func (c *Console) measurePlanOf(r *http.Request) (plan *app.MeasurePlan, tool string, err error) {
	profile, err := c.profileOf(r)
	if err != nil {
		return nil, "", err
	}
	body, err := readJSON[measureRequest](r)
	if err != nil {
		return nil, "", err
	}
	request := app.MeasureRequest{Profile: profile, Model: body.Model, Runs: cmp.Or(body.Runs, 1), TypedOnly: body.TypedOnly}
	if request.Runs < 1 || request.Runs > maxRuns {
		return nil, "", failf(http.StatusBadRequest, "runs takes a number from 1 to %d, not %d", maxRuns, body.Runs)
	}
	for _, typed := range body.Typed {
		one, err := c.app.TypedCase(typed.line())
		if err != nil {
			return nil, "", c.unfit(err)
		}
		request.Typed = append(request.Typed, one)
	}
	if draft := body.Draft; draft != nil {
		if _, err := c.toolSource(draft.Server, draft.Original); err != nil {
			return nil, "", err
		}
		if request.Tool, request.Draft = draft.Server+"/"+draft.Original, c.draftEdits(*draft); request.Draft == nil {
			return nil, "", failf(http.StatusBadRequest, "the draft has no edits, so there is nothing to compare")
		}
	}
	if plan, err = c.app.PlanMeasure(r.Context(), request); err != nil {
		return nil, "", c.unfit(err)
	}
	return plan, request.Tool, nil
}

func (c *Console) estimateMeasure(r *http.Request) (any, error) {
	plan, _, err := c.measurePlanOf(r)
	if err != nil {
		return nil, err
	}
	return struct {
		eval.Estimate
		Cases int `json:"cases"`
	}{plan.Estimate(), plan.Cases()}, nil
}

func (c *Console) startMeasure(r *http.Request) (any, error) {
	plan, tool, err := c.measurePlanOf(r)
	if err != nil {
		return nil, err
	}
	err = c.app.Measure(r.Context(), plan)
	return c.app.Measurement(tool), withStatus(http.StatusConflict, err)
}

func (c *Console) getMeasure(r *http.Request) (any, error) {
	return cmp.Or(c.app.Measurement(r.URL.Query().Get("tool")), &app.Measurement{State: "none"}), nil
}

func (c *Console) stopMeasure(r *http.Request) (any, error) {
	c.app.StopMeasuring(r.URL.Query().Get("tool"))
	return c.getMeasure(r)
}
