package bert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// DefaultModel is the model that Download gets.
const DefaultModel = "all-MiniLM-L6-v2"

const (
	hubPath = "/sentence-transformers/" + DefaultModel + "/resolve/main/"
	// stallTimeout is how long a download may go without a byte.
	stallTimeout = time.Minute
)

type hubFile struct {
	name   string
	size   int64
	sha256 string
}

var defaultFiles = []hubFile{
	{configFile, 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
	{vocabFile, 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
	{weightsFile, 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
}

// Download puts the default model's missing files in dir, from HF_ENDPOINT or
// else the model hub. It calls announce first, if any is missing.
func Download(ctx context.Context, dir string, announce func()) error {
	return download(ctx, cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), defaultFiles, dir, announce)
}

func download(ctx context.Context, hub string, files []hubFile, dir string, announce func()) error {
	for _, file := range files {
		if file.isIn(dir) {
			continue
		}
		announce()
		announce = func() {}
		// Another maitre may have got there first, and Windows does not replace an open file.
		if err := file.fetch(ctx, strings.TrimRight(hub, "/")+hubPath+file.name, dir); err != nil && !file.isIn(dir) {
			if failed, ok := errors.AsType[*url.Error](err); ok {
				err = failed.Err // a mirror's address may hold a secret
			}
			return fmt.Errorf("download %s of %s: %w; set HF_ENDPOINT to a mirror, or search.model_dir to a folder that has the model",
				file.name, DefaultModel, err)
		}
	}
	return nil
}

func (f hubFile) isIn(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, f.name))
	return err == nil && info.Size() == f.size
}

func (f hubFile) fetch(ctx context.Context, address, dir string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the hub stopped answering")) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the hub answered with status %d", response.StatusCode)
	}
	return f.save(io.TeeReader(response.Body, timerResetter{stall}), dir)
}

// A timerResetter restarts its timer at each write.
type timerResetter struct{ timer *time.Timer }

func (p timerResetter) Write(data []byte) (int, error) {
	p.timer.Reset(stallTimeout)
	return len(data), nil
}

// save gives the file its name only once it is whole and right.
func (f hubFile) save(body io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	removeAbandoned(dir)
	part, err := os.CreateTemp(dir, "*.part")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part.Name()) }() // gone after the rename
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(part, hash), io.LimitReader(body, f.size+1))
	if err = errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.sha256 {
		return errors.New("what arrived does not have the file's checksum")
	}
	return os.Rename(part.Name(), filepath.Join(dir, f.name))
}

// removeAbandoned removes what a maitre that was killed had downloaded.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir) // it is only tidying
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".part" && time.Since(info.ModTime()) > 2*stallTimeout {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
