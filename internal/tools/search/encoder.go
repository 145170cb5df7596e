package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/tools/bert"
)

// retryAfter is how long ranking uses words alone after the model has failed.
const retryAfter = 30 * time.Second

// An encoder is the configured embedding model, which is opened at its first use.
type encoder struct {
	settings  string // an encoder outlives a reload that leaves these alone
	cfg       *config.Config
	ctx       context.Context // ends when another takes its place
	stop      context.CancelFunc
	failure   atomic.Pointer[failure]
	buildLock chan struct{} // held by the one build that may run; it covers opening the model
	model     *textModel    // nil until it is open
}

type failure struct {
	err error
	at  time.Time
}

// A textModel is an open model, local or behind an endpoint.
type textModel struct {
	id         string // names its vectors in the cache
	embed      func(context.Context, []string) ([][]float32, error)
	ideographs bool // it reads Chinese, Japanese and Korean

	queryPrefix, documentPrefix string // part of each text that is embedded or cached
}

// encoderFor returns nil if embeddings are off.
func (s *Service) encoderFor(cfg *config.Config) *encoder {
	settings := settingsOf(cfg)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.encoder != nil && s.encoder.settings != settings {
		s.encoder.stop()
		s.encoder = nil
	}
	if s.encoder == nil && settings != "" {
		s.encoder = &encoder{settings: settings, cfg: cfg, buildLock: make(chan struct{}, 1)}
		s.encoder.ctx, s.encoder.stop = context.WithCancel(s.ctx)
	}
	return s.encoder
}

func settingsOf(cfg *config.Config) string {
	switch name := cfg.Search.Embeddings; name {
	case "", config.EmbeddingsOff:
		return ""
	case config.EmbeddingsLocal:
		return name + " " + cfg.Search.ModelDir
	default:
		m, err := cfg.Model(name)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprintln(m.API, m.URL, m.Model, m.Key, m.Headers, string(m.Options), m.Timeout, m.Retries, m.Concurrency, m.QueryPrefix, m.DocumentPrefix)
	}
}

// recentFailure returns why the model failed, if it did so too lately to be tried again.
func (e *encoder) recentFailure() error {
	if f := e.failure.Load(); f != nil && time.Since(f.at) < retryAfter {
		return f.err
	}
	return nil
}

// fail warns once for each run of like failures.
func (s *Service) fail(e *encoder, err error) {
	if last := e.failure.Swap(&failure{err, time.Now()}); last == nil || last.err.Error() != err.Error() {
		s.options.Logger.Warn("search ranks by words alone for now", "error", err)
	}
}

// open makes e.model, if it is not there. The caller holds e.buildLock.
func (s *Service) open(ctx context.Context, e *encoder) (err error) {
	switch {
	case e.model != nil:
	case e.cfg.Search.Embeddings == config.EmbeddingsLocal:
		e.model, err = s.openLocal(ctx, e)
	default:
		e.model, err = openEndpoint(e.cfg)
	}
	return err
}

func openEndpoint(cfg *config.Config) (*textModel, error) {
	m, err := cfg.Model(cfg.Search.Embeddings)
	if err != nil {
		return nil, err
	}
	client := llm.New(m)
	return &textModel{id: fmt.Sprintln(m.URL, m.Model, string(m.Options)), ideographs: true,
		queryPrefix: m.QueryPrefix, documentPrefix: m.DocumentPrefix,
		embed: func(ctx context.Context, texts []string) ([][]float32, error) {
			vectors, err := client.Embed(ctx, texts)
			for _, vector := range vectors {
				bert.Normalize(vector)
			}
			return vectors, err
		}}, nil
}

func (s *Service) openLocal(ctx context.Context, e *encoder) (*textModel, error) {
	dir := e.cfg.Search.ModelDir
	if dir == "" {
		dir = filepath.Join(s.options.DataDir, "models", bert.DefaultModel)
		announce := func() {
			s.options.Logger.Warn("downloading "+bert.DefaultModel+" (91 MB) for search, once", "to", dir)
		}
		if err := bert.Download(ctx, dir, announce); err != nil {
			return nil, err
		}
	}
	m, err := bert.Load(dir)
	if err != nil {
		return nil, err
	}
	if !s.background(func() { <-e.ctx.Done(); m.Close() }) {
		m.Close()
		return nil, context.Canceled
	}
	return &textModel{id: m.ID(), ideographs: m.ReadsIdeographs(), embed: embedInParallel(m)}, nil
}

// embedInParallel spreads a batch over half of the cores, and makes work beyond all of them wait.
func embedInParallel(m *bert.Model) func(context.Context, []string) ([][]float32, error) {
	cores := make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))
	return func(ctx context.Context, texts []string) ([][]float32, error) {
		shares := slices.Collect(slices.Chunk(texts, 1+len(texts)/(cap(cores)/2)))
		vectors, errs := make([][][]float32, len(shares)), make([]error, len(shares))
		var all sync.WaitGroup
		for i, share := range shares {
			all.Go(func() {
				cores <- struct{}{}
				defer func() { <-cores }()
				vectors[i], errs[i] = m.Embed(ctx, share)
			})
		}
		all.Wait()
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		return slices.Concat(vectors...), nil
	}
}

// readable returns what the model can make sense of.
func (m *textModel) readable(text string) string {
	if m.ideographs {
		return text
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		// The ranges are those scripts' punctuation and full-width forms.
		return r >= 0x1100 && (isEastAsian(r) || r >= 0x3000 && r <= 0x303f || r >= 0xff00 && r <= 0xffef)
	}), " ")
}

// queryTexts returns what is embedded for a query.
func (m *textModel) queryTexts(query string) (texts []string) {
	for _, passage := range queryPassages(query) {
		texts = append(texts, m.queryPrefix+passage)
	}
	return texts
}

func (m *textModel) vectorsOf(ctx context.Context, texts []string) ([][]float32, error) {
	readable := make([]string, len(texts))
	for i, text := range texts {
		readable[i] = m.readable(text)
	}
	return m.embed(ctx, readable)
}

func (m *textModel) digest(text string) string {
	sum := sha256.Sum256([]byte(m.id + "\x00" + text))
	return hex.EncodeToString(sum[:16])
}

var errMixedSizes = errors.New("the model's vectors have changed in size; if another model now runs at its address, give that one's name under models, as model")
