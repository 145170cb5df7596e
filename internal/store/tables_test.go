package store

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// These tests run each table's statements, so that one which only SQLite takes is found.

const odd = "a\x00\xffé"

func same(t *testing.T, got, want any) {
	if t.Helper(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestChatsEditsAndHeldPins(t *testing.T) {
	s, ctx := open(t, ""), t.Context()
	for _, content := range []string{"[]", "[1]"} {
		must(0, s.SaveChat(ctx, "c", "ann", Chat{"id", odd, logStart, []byte(content)}))
	}
	same(t, must(s.Chats(ctx, "c", "ann")), []Chat{{"id", odd, logStart, nil}})
	same(t, string(must(s.ChatContent(ctx, "c", "ann", "id"))), "[1]")
	same(t, must(s.Chats(ctx, "c", "bob")), []Chat{})
	must(0, s.DeleteChat(ctx, "c", "ann", "id"))
	same(t, must(s.Chats(ctx, "c", "ann")), []Chat{})

	edit := Edit{"id", odd, logStart, []byte("{}")}
	must(0, s.AddEdit(ctx, "c", edit))
	same(t, must(s.Edits(ctx, "c")), []Edit{edit})

	owner, pin := PinOwner{"c", "s", "i"}, Pin{odd, "d", wire.Value("{}")}
	must(0, s.HoldPins(ctx, owner, []Mismatch{{Pin: pin}, {Pin: pin}}, time.Now().Add(time.Hour)))
	same(t, must(s.HeldPins(ctx, owner)), []wire.Value{pin.Definition})
	must(0, s.AcceptPins(ctx, map[PinOwner][]Pin{owner: {pin}}))
	same(t, must(s.CountPins(ctx, owner)), 1)
}

func TestEvalsAndSearch(t *testing.T) {
	s, ctx := open(t, ""), t.Context()
	run := EvalRun{ID: "id", Kind: "tools", Config: odd, Time: logStart, Summary: []byte("{}")}
	must(0, s.AddEvalRun(ctx, run))
	same(t, must(s.EvalRuns(ctx, 5)), []EvalRun{run})
	_, _, err := s.EvalReport(ctx, "other")
	same(t, err, ErrNoSuchRun)
	journal := s.Journal("plan")
	must(0, journal.Keep(ctx, "q", []byte(odd)))
	same(t, string(must(journal.Answer(ctx, "q"))), odd)
	must(0, journal.Forget(ctx, []string{"q"}))
	same(t, len(must(journal.Answer(ctx, "q"))), 0)

	lessons := []Lesson{{"B", "d", "q\x00", logStart}, {"a", "d", "q", logStart}} // in the order of bytes
	must(0, s.AddLessons(ctx, Learner{"c", "p", "ann"}, append(lessons, lessons...)))
	same(t, must(s.Lessons(ctx, Learner{"c", "p", "ann"})), lessons)
	must(0, s.ForgetLessons(ctx, "c", "p"))
	same(t, len(must(s.Lessons(ctx, Learner{"c", "p", "ann"}))), 0)
	vectors := map[string][]float32{"d": {0, -1.5}}
	must(0, s.AddVectors(ctx, vectors))
	same(t, must(s.Vectors(ctx, []string{"d", "e"})), vectors)
}

func TestLoginsKeysAndReplicas(t *testing.T) {
	s, ctx, now, later := open(t, ""), t.Context(), logStart, logStart.Add(time.Minute)
	must(0, s.SetLoginChallenge(ctx, odd, "{}"))
	must(0, s.SetLogin(ctx, odd, "first"))
	same(t, []bool{must(s.LeaseLogin(ctx, odd, 1, now, later)), must(s.LeaseLogin(ctx, odd, 1, now, later))}, []bool{true, false})
	must(0, s.ReleaseLogin(ctx, odd, later))
	same(t, []bool{must(s.SwapLogin(ctx, odd, 1, "second")), must(s.SwapLogin(ctx, odd, 1, "late"))}, []bool{true, false})
	same(t, must(s.Login(ctx, odd)), Login{Version: 2, Sealed: "second"})
	must(0, s.AddPendingLogin(ctx, "id", "sealed", now, later))
	same(t, []string{must(s.TakePendingLogin(ctx, "id", now)), must(s.TakePendingLogin(ctx, "id", now))}, []string{"sealed", ""})

	key := Key{Hash: "h", Name: "ci", Claims: "{}", Created: now}
	must(0, s.AddKey(ctx, key))
	same(t, errors.Is(s.AddKey(ctx, key), ErrKeyExists), true)
	same(t, must(s.RevokeKey(ctx, "ci", later)), true)
	key.Revoked = later
	same(t, must(s.Keys(ctx)), []Key{key})

	for i, id := range []string{"expired", "old", "removed", "new"} {
		must(0, s.PutReplica(ctx, Replica{id, "host:1"}, time.Now().Add(time.Duration(i)*time.Hour-time.Minute)))
	}
	must(0, s.RemoveReplica(ctx, "removed"))
	same(t, must(s.Replicas(ctx)), []Replica{{"new", "host:1"}, {"old", "host:1"}})
}
