package testenv

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// ChatModel serves SmolLM2-360M-Instruct with llama.cpp until the test ends, and returns its API's base.
func ChatModel(t testing.TB, flags ...string) string {
	t.Helper()
	const name = "SmolLM2-360M-Instruct"
	installed(t, ".tools", "bin", "llama-server")
	installed(t, ".tools", "models", name+".gguf")
	port := FreePort(t)
	server := Launch(t, exec.Command(filepath.Join(Root(), "scripts", "serve-model.sh"), append([]string{name, strconv.Itoa(port), "--threads", "1"}, flags...)...))
	base := fmt.Sprintf("http://127.0.0.1:%d/v1", port)
	server.Await(t, "the model to load", func() bool {
		response, err := http.Get(base + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return base
}

// SentenceModel returns the folder of all-MiniLM-L6-v2.
func SentenceModel(t testing.TB) string {
	t.Helper()
	return filepath.Dir(installed(t, ".tools", "sentence-model", "model.safetensors"))
}
