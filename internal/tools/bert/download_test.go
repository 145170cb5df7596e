package bert

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestDownloadKeepsOnlyTheRightFile(t *testing.T) {
	files := []hubFile{{"a.txt", 5, fmt.Sprintf("%x", sha256.Sum256([]byte("right")))}}
	dir := filepath.Join(t.TempDir(), "model")
	for _, c := range []struct {
		status          int
		body, want      string
		files, requests int
	}{
		{404, "", "status 404; set HF_ENDPOINT", 0, 1},
		{200, "wrong", "checksum", 0, 1},
		{200, "rig", "checksum", 0, 1},
		{200, "right and more", "checksum", 0, 1},
		{200, "right", "<nil>", 1, 1},
		{500, "", "<nil>", 1, 0},
	} {
		var requests atomic.Int32
		hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		}))
		announced := 0
		err := download(t.Context(), hub.URL, files, dir, func() { announced++ })
		hub.Close()
		kept, _ := os.ReadDir(dir)
		if !strings.Contains(fmt.Sprint(err), c.want) || len(kept) != c.files || int(requests.Load()) != c.requests || announced != c.requests {
			t.Errorf("%+v: got %v, %v, %d requests", c, err, kept, requests.Load())
		}
	}
}

func TestDownloadFromAMirror(t *testing.T) {
	hub := httptest.NewServer(http.StripPrefix("/mirror"+hubPath, http.FileServer(http.Dir(modelDir(t)))))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL+"/mirror/")
	dir := t.TempDir()
	if err := Download(t.Context(), dir, func() {}); err != nil {
		t.Fatal(err)
	}
	m, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	if m.ID() != loadDefault(t).ID() {
		t.Error("the same model has another ID in another folder")
	}
}
