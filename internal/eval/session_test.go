package eval

import (
	"errors"
	"net/http"
	"testing"

	"github.com/maitre-mcp/maitre/internal/llm"
)

func TestAStatusEndsASessionOnlyBeforeItsFirstAnswer(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		for _, progress := range []Progress{{}, {Asked: 1}, {Resumed: 1}} {
			s := Session{progress: progress}
			_, goesOn := errors.AsType[*llm.Error](s.count(&llm.Error{Status: status}))
			if goesOn != (progress != Progress{}) {
				t.Errorf("%d after %+v: going on is %t", status, progress, goesOn)
			}
		}
	}
}
