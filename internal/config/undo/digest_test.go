package undo

import (
	"encoding/json"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
)

func TestDigestsAreThoseThatWereStored(t *testing.T) {
	stored, _ := json.Marshal(map[string]any{"b": "<a&b>\b\f\u2028\u2029\x01\x7fé", "a": `\u0008`})
	if digest([]byte(`{"b": "<a&b>\b\f\u2028\u2029\u0001\u007fé", "a": "\\u0008"}`)) != config.Hash(stored) {
		t.Errorf("the digest is not that of %s", stored)
	}
}
