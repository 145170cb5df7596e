package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// SentenceModel returns the folder of all-MiniLM-L6-v2, which `make peers` downloads.
func SentenceModel(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Root(), ".tools", "sentence-model")
	if _, err := os.Stat(filepath.Join(dir, "model.safetensors")); err != nil {
		Unavailable(t, "this test needs the sentence model; run `make peers`: %v", err)
	}
	return dir
}
