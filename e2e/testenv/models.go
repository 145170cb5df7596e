package testenv

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// ChatModel serves SmolLM2-360M-Instruct, under that name, with Ollama until the test ends, and returns
// its API's base. env has further settings, such as OLLAMA_CONTEXT_LENGTH=512.
func ChatModel(t testing.TB, env ...string) string {
	t.Helper()
	const name = "SmolLM2-360M-Instruct"
	installed(t, ".tools", "bin", "ollama")
	installed(t, ".tools", "models", name+".Modelfile")
	port := FreePort(t)
	command := exec.Command(filepath.Join(Root(), "scripts", "serve-model.sh"), strconv.Itoa(port), name)
	command.Env = append(append(os.Environ(), "OLLAMA_MODELS="+t.TempDir()), env...)
	server := Launch(t, command)
	base := fmt.Sprintf("http://127.0.0.1:%d/v1", port)
	server.Await(t, "the model to be imported", func() bool {
		response, err := http.Get(base + "/models/" + name)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return base
}

// SentenceModel returns the folder of all-MiniLM-L6-v2.
func SentenceModel(t testing.TB) string {
	t.Helper()
	return filepath.Dir(installed(t, ".tools", "sentence-model", "model.safetensors"))
}
