package console

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/config"
)

func TestASharedConsoleServesOnlyRoutesThatAreListed(t *testing.T) {
	cfg, err := config.Parse("maitre.yaml", []byte("auth: {keys: true}"))
	if err != nil {
		t.Fatal(err)
	}
	a := app.New(cfg, app.Options{DataDir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	defer a.Close()
	c := New(a, nil)
	for _, listed := range allowedWithoutWrite {
		_, path, _ := strings.Cut(listed, " ")
		if _, pattern := c.api.Handler(httptest.NewRequest(http.MethodPost, path, nil)); pattern != listed {
			t.Errorf("%q is listed, and is no route", listed)
		}
	}
	c.route("POST /api/new", func(*http.Request) (any, error) { return "done", nil })
	w := httptest.NewRecorder()
	if c.api.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/api/new", nil)); w.Code != http.StatusForbidden {
		t.Errorf("a new route gave %d %s", w.Code, w.Body)
	}
}
