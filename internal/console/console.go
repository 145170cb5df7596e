// Package console is the web console: a JSON API under /api/, and the pages
// that use it, which are built from web/ and embedded.
//
// It changes curation only by editing the config file, and calls tools through
// the same steps as any client. docs/console.md describes each route.
package console

import (
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/tools/widget"
)

// A Console serves one maitre's console.
type Console struct {
	app     *app.App
	token   string
	door    *http.ServeMux // the routes for signing in; it hands whoever is admitted on to api
	api     *http.ServeMux
	sandbox *widget.Sandbox

	trials sync.Map // by trialKey, each *trial that waits for the user's answer
	menus  menuSummaries
	modes  modeCosts
}

// New makes a console whose widgets run in sandbox. Without auth, a token of its own opens it.
func New(a *app.App, sandbox *widget.Sandbox) *Console {
	c := &Console{app: a, sandbox: sandbox, token: a.Replicas().Tag(rand.Text()), door: http.NewServeMux(), api: http.NewServeMux()}
	c.routeSession()
	c.route("GET /api/status", c.status)
	c.route("GET /api/servers", c.servers)
	c.route("POST /api/servers/restart", c.restartServer)
	c.route("GET /api/logins", c.listLogins)
	c.route("POST /api/logins/begin", c.beginLogin)
	c.route("POST /api/logins/end", c.endLogin)
	c.route("GET /api/edits", c.editHistory)
	c.route("POST /api/edits", c.applyEdits)
	c.route("POST /api/edits/plan", c.planEdits)
	c.route("GET /api/menu", c.getMenu)
	c.route("GET /api/tools/{name}", c.getTool)
	c.route("GET /api/rule", c.getRule)
	c.route("POST /api/rule/preview", c.previewRule)
	c.route("POST /api/rule/findings", c.lintRule)
	c.route("GET /api/pins", c.listPins)
	c.route("POST /api/pins/approve", c.approvePin)
	c.route("GET /api/calls", c.listCalls)
	c.route("GET /api/calls/{id}", c.getCall)
	c.route("GET /api/calls/{id}/case", c.getCallAsCase)
	c.route("GET /api/approvals", c.listApprovals)
	c.route("GET /api/approvals/count", c.countApprovals)
	c.route("GET /api/approvals/{id}", c.getApproval)
	c.route("POST /api/approvals/{id}/decide", c.decideApproval)
	c.route("GET /api/cases", c.getCases)
	c.route("POST /api/cases", c.addCase)
	c.route("GET /api/evals", c.listEvals)
	c.route("GET /api/evals/{id}", c.getEval)
	c.route("GET /api/evals/{id}/html", c.getEvalPage)
	c.route("GET /api/evals/{id}/against/{other}", c.compareEvals)
	c.route("GET /api/proposals", c.listProposals)
	c.route("GET /api/measure", c.getMeasure)
	c.route("POST /api/measure", c.startMeasure)
	c.route("POST /api/measure/estimate", c.estimateMeasure)
	c.route("POST /api/measure/stop", c.stopMeasure)
	c.route("GET /api/offers", c.offers)
	c.route("POST /api/try", c.try)
	c.route("POST /api/try/answer", c.answerTrial)
	c.route("POST /api/widgets/open", c.openWidget)
	c.route("POST /api/widgets/request", c.widgetRequest)
	c.route("GET /api/search", c.onMenu(c.searchTools))
	c.route("GET /api/search/status", c.onMenu(c.searchStatus))
	c.route("POST /api/search/forget", c.onMenu(c.forgetSearches))
	c.route("GET /api/groups", c.onMenu(c.getGroup))
	c.route("GET /api/modes", c.onMenu(c.getModes))
	c.route("GET /api/stats", c.getStats)
	c.route("GET /api/activity", c.getActivity)
	c.routeChat()
	c.route(noRoute, func(r *http.Request) (any, error) {
		return nil, failf(http.StatusNotFound, "the API has no %s %s", r.Method, r.URL.Path)
	})
	return c
}

// URL returns the address to open, given the one that maitre listens at.
func (c *Console) URL(origin string) string {
	if c.app.Auth().Enabled() {
		return origin + "/"
	}
	return origin + "/?" + tokenKey + "=" + c.token
}
