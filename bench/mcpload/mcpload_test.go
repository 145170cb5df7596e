package main

import (
	"bytes"
	"context"
	"strings"
	"testing"
)

func TestPeekFindsOnlyTheTopLevelID(t *testing.T) {
	for _, test := range []struct {
		message, id string
		hasMethod   bool
	}{
		{`{"jsonrpc":"2.0","id":7,"result":{}}`, "7", false},
		{`{"result":{"id":1,"method":"x","text":"\"id\":2,\\"},"id":8}`, "8", false},
		{`{"id":"a,b","method":"ping"}`, `"a,b"`, true},
		{`{"method":"note","params":[{"id":3}]}`, "", true},
		{`not JSON "at all`, "", false},
	} {
		message := []byte(test.message)
		found := peek(message)
		if id := string(found.id.of(message)); id != test.id || found.hasMethod != test.hasMethod {
			t.Errorf("peek(%s) = id %q, method %t", message, id, found.hasMethod)
		}
	}
}

// tamperingGateway replaces one piece of text in each of an upstream's replies.
type tamperingGateway struct{ old, new string }

func (tamperingGateway) send(context.Context, []byte) error { return nil }

func (g tamperingGateway) exchange(_ context.Context, r request) ([]byte, error) {
	reply, _ := (&upstream{toolList: toolList(3, false)}).answer(r.line)
	return bytes.Replace(reply, []byte(g.old), []byte(g.new), 1), nil
}

func through(t transport) *sessions { return &sessions{clients: []*client{{transport: t}}} }

func TestWorkloadsNoticeAChangedReply(t *testing.T) {
	for old, prepare := range map[string]func(*sessions) workload{
		"number":     func(s *sessions) workload { return echoWorkload(s, "echo", "") },
		"plain":      func(s *sessions) workload { return blobWorkload(s, "blob", 1000, "") },
		sampleMarker: func(s *sessions) workload { return listWorkload(s, 3) },
	} {
		if _, err := prepare(through(tamperingGateway{old, old}))(t.Context()); err != nil {
			t.Errorf("an intact reply was refused: %v", err)
		}
		if _, err := prepare(through(tamperingGateway{old, strings.ToUpper(old)}))(t.Context()); err == nil {
			t.Errorf("a reply with %q changed was accepted", old)
		}
	}
}

func TestReplyFromEventsSkipsOtherEvents(t *testing.T) {
	stream := "data:\r\n\r\ndata: {\"method\":\"note\"}\n\nevent: message\ndata: {\"id\":4,\ndata: \"result\":1}\n\n"
	reply, err := replyFromEvents(strings.NewReader(stream), 4)
	if err != nil || !bytes.Contains(reply, []byte(`"result":1`)) {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestOnlyLoopbackHostsAreAccepted(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "::1": true, "localhost": true,
		"": false, "0.0.0.0": false, "gateway.invalid": false, "127.0.0.1.invalid": false,
	} {
		if _, err := loopbackHost(host); (err == nil) != want {
			t.Errorf("loopbackHost(%q): %v", host, err)
		}
	}
}
