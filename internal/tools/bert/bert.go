// Package bert turns text into vectors with a BERT sentence model, inside
// this process and without cgo.
//
// It reads the files that the model hub serves (config.json, vocab.txt and
// model.safetensors), and gives what sentence-transformers gives: the mean of the
// last layer over the tokens, at unit length. Caching vectors is left to others.
package bert

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

const (
	configFile  = "config.json"
	vocabFile   = "vocab.txt"
	weightsFile = "model.safetensors"

	// maxTokens is where sentence-transformers cuts a text for this family of models.
	maxTokens = 256
	// batchTokens is enough rows to pay for reading the weights, and few enough to stay in the cache.
	batchTokens = 256
)

// A Model is a loaded sentence model. It is safe for concurrent use.
type Model struct {
	id         string
	shape      shape
	vocabulary vocabulary
	file       *tensorFile // stays open: half of the weights are words, read as they are needed
	words      tensor
	positions  []float32 // with the first token type added
	inputNorm  norm
	layers     []layer
	workspaces sync.Pool
}

type shape struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Width      int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Layers     int     `json:"num_hidden_layers"`
	Positions  int     `json:"max_position_embeddings"`
	Types      int     `json:"type_vocab_size"`
	Words      int     `json:"vocab_size"`
	Epsilon    float64 `json:"layer_norm_eps"`
}

func (s shape) check() error {
	switch {
	case s.Type != "bert" || s.Activation != "gelu":
		return fmt.Errorf("it is a %q model with %q; only bert with gelu runs here, such as %s", s.Type, s.Activation, DefaultModel)
	case min(s.Width, s.Inner, s.Heads, s.Layers, s.Types, s.Words) < 1 || s.Positions < 3:
		return errors.New("a size is missing")
	case s.Width%s.Heads != 0 || s.Width/s.Heads%tileColumns != 0 || s.Inner%tileColumns != 0:
		return fmt.Errorf("the sizes of its heads and inner layers must be multiples of %d", tileColumns)
	}
	return nil
}

// Load reads the model in dir.
func Load(dir string) (*Model, error) {
	m := &Model{}
	if err := m.load(dir); err != nil {
		m.Close()
		return nil, fmt.Errorf("the sentence model in %s: %w", dir, err)
	}
	return m, nil
}

func (m *Model) load(dir string) error {
	config, err := os.ReadFile(filepath.Join(dir, configFile))
	if err != nil {
		return fmt.Errorf("%w; the folder needs %s, %s and %s", err, configFile, vocabFile, weightsFile)
	}
	if err = json.Unmarshal(config, &m.shape); err == nil {
		err = m.shape.check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", configFile, err)
	}
	if m.vocabulary, err = readVocabulary(filepath.Join(dir, vocabFile), m.shape.Words); err != nil {
		return err
	}
	if m.file, err = openTensors(filepath.Join(dir, weightsFile)); err != nil {
		return err
	}
	if err := m.readWeights(); err != nil {
		return fmt.Errorf("%s: %w", weightsFile, err)
	}
	// Any training moves the last biases, so they tell models apart without a hash of the whole file.
	m.id = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(config, m.layers[len(m.layers)-1].down.bias)))
	return nil
}

// ID is the same for two models if their vectors are.
func (m *Model) ID() string { return m.id }

// Close releases the model's file.
func (m *Model) Close() {
	if m.file != nil {
		_ = m.file.Close() // it was only read
	}
}

// Embed returns a vector of unit length for each text. It uses one core.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	w, ok := m.workspaces.Get().(*workspace)
	if !ok {
		w = &workspace{}
	}
	defer m.workspaces.Put(w)
	vectors := make([][]float32, 0, len(texts))
	var batch [][]int32
	rows := 0
	for i, text := range texts {
		tokens := m.vocabulary.encode(text, min(maxTokens, m.shape.Positions))
		batch, rows = append(batch, tokens), rows+len(tokens)
		if rows < batchTokens && i < len(texts)-1 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		done, err := m.forward(w, batch, rows)
		if err != nil {
			return nil, err
		}
		vectors, batch, rows = append(vectors, done...), batch[:0], 0
	}
	return vectors, nil
}
