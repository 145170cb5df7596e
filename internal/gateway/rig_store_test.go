package gateway_test

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

// store opens the rig's database as another process would, such as `maitre keys` or `maitre log`.
func (r *rig) store() *store.Store {
	r.t.Helper()
	settle()
	if r.db == nil {
		db, err := store.Open(r.t.Context(), r.dataDir)
		check(r.t, err)
		r.t.Cleanup(func() { _ = db.Close() })
		r.db = db
	}
	return r.db
}

// keyWith creates an API key with the claims in a JSON object, and returns its secret.
func (r *rig) keyWith(name string, claims rpc.JSON) string {
	r.t.Helper()
	secret, key := auth.NewKey(name, wire.Value(claims), time.Time{})
	check(r.t, r.store().AddKey(r.t.Context(), key))
	return secret
}

// newKey creates a key whose sub is name. Each further claim is a JSON member, such as `"team":"red"`.
func (r *rig) newKey(name string, claims ...string) string {
	r.t.Helper()
	return r.keyWith(name, rpc.F("{%s}", strings.Join(append(claims, `"sub":`+strconv.Quote(name)), ",")))
}

func (r *rig) revoke(name string) {
	r.t.Helper()
	found, err := r.store().RevokeKey(r.t.Context(), name, time.Now())
	check(r.t, err)
	equal(r.t, "there is a key named "+name, found, true)
}

// calls returns the call log's rows that match, oldest first, as `maitre log --json` prints them.
func (r *rig) calls(filter store.CallFilter) (rows []rpc.JSON) {
	r.t.Helper()
	filter.WithBodies, filter.OldestFirst = true, true
	calls, err := r.store().Calls(r.t.Context(), filter)
	check(r.t, err)
	for _, call := range calls {
		rows = append(rows, rpc.JSON(calllog.JSON(call)))
	}
	return rows
}

// awaitRefusals waits until the call log has that many refused calls of a user.
func (r *rig) awaitRefusals(count int, user string) (rows []rpc.JSON) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("the log has %d refusals", count), func() bool {
		rows = r.calls(store.CallFilter{User: user, Status: "refused"})
		return len(rows) >= count
	})
	equal(r.t, "refusals in the log", len(rows), count)
	return rows
}

// logged waits for a call with the texts in its row, and returns the whole log and that row.
func (r *rig) logged(texts ...string) (log string, row rpc.JSON) {
	r.t.Helper()
	return mcptest.AwaitRow(r.t, texts, func() []rpc.JSON { return r.calls(store.CallFilter{}) })
}
