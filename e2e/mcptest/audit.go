package mcptest

import (
	"crypto/sha256"
	"path/filepath"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// Schemas is empty where the reference data is absent; TestMatrix then says so.
var Schemas = sync.OnceValue(func() map[string]*rpc.Schema {
	loaded := map[string]*rpc.Schema{}
	for _, revision := range rpc.Revisions {
		path := filepath.Join(testenv.Root(), "..", "shared", "data", "mcp-schema", revision+".json")
		if schema, err := rpc.LoadSchema(revision, path); err == nil {
			loaded[revision] = schema
		}
	}
	return loaded
})

// Unchecked marks a message that a test has made invalid on purpose, to see it relayed.
const Unchecked = "x-unchecked"

// Audit validates, when the test ends, all that maitre wrote to a peer.
func Audit(t *testing.T, who, revision string, transcript *rpc.Transcript) {
	t.Cleanup(func() {
		for _, e := range transcript.Entries() {
			if e.Sent || e.Raw.Contains(Unchecked) {
				continue
			}
			if err := validate(e, spokenIn(e, revision)); err != nil {
				t.Errorf("%s got an invalid message: %s\n%.600v", who, e, err)
			}
		}
		if t.Failed() {
			t.Logf("%s:\n%s", who, transcript)
		}
	})
}

// valid holds the messages that have passed. Most tests open with the same few, and checking them is slow.
var valid sync.Map

func validate(e rpc.Entry, revision string) error {
	key := sha256.Sum256([]byte(revision + " " + e.Answers + " " + string(e.Raw)))
	schema := Schemas()[revision]
	if _, passed := valid.Load(key); passed || schema == nil {
		return nil
	}
	err := schema.Check(e)
	if err == nil {
		valid.Store(key, true)
	}
	return err
}

// spokenIn allows for the two openings, which come before a server's revision is known.
func spokenIn(e rpc.Entry, revision string) string {
	switch e.Method {
	case "server/discover":
		return Modern
	case "initialize":
		return e.Params.Get("protocolVersion").Text()
	}
	return revision
}
