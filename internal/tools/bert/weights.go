package bert

import (
	"fmt"
	"slices"
)

type layer struct {
	attend, mix, up, down     linear // attend gives a token's query, key and value side by side
	attentionNorm, outputNorm norm
}

// A loader keeps its first error, so that reading a model is a plain list of tensors.
type loader struct {
	file *tensorFile
	err  error
}

func (l *loader) read(name string, dimensions ...int) []float32 {
	if l.err != nil {
		return nil
	}
	var t tensor
	if t, l.err = l.file.find(name, dimensions...); l.err != nil {
		return nil
	}
	values := make([]float32, t.size())
	l.err = l.file.read(t, 0, values)
	return values
}

// linear joins the named layers, which share their input, into one.
func (l *loader) linear(in, out int, names ...string) linear {
	var weights, bias []float32
	for _, name := range names {
		weights = slices.Concat(weights, l.read(name+".weight", out, in))
		bias = append(bias, l.read(name+".bias", out)...)
	}
	if l.err != nil {
		return linear{}
	}
	joined := linear{bias: bias}
	joined.pack(weights, in, len(bias), 1, in)
	return joined
}

func (l *loader) norm(name string, s shape) norm {
	return norm{l.read(name+".weight", s.Width), l.read(name+".bias", s.Width), s.Epsilon}
}

func (m *Model) readWeights() error {
	s, l := m.shape, &loader{file: m.file}
	m.words, l.err = m.file.find("embeddings.word_embeddings.weight", s.Words, s.Width)
	m.positions = l.read("embeddings.position_embeddings.weight", s.Positions, s.Width)
	types := l.read("embeddings.token_type_embeddings.weight", s.Types, s.Width)
	m.inputNorm = l.norm("embeddings.LayerNorm", s)
	for i := 0; i < s.Layers && l.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		self := at + "attention.self."
		m.layers = append(m.layers, layer{
			attend:        l.linear(s.Width, s.Width, self+"query", self+"key", self+"value"),
			mix:           l.linear(s.Width, s.Width, at+"attention.output.dense"),
			attentionNorm: l.norm(at+"attention.output.LayerNorm", s),
			up:            l.linear(s.Width, s.Inner, at+"intermediate.dense"),
			down:          l.linear(s.Inner, s.Width, at+"output.dense"),
			outputNorm:    l.norm(at+"output.LayerNorm", s),
		})
	}
	if l.err != nil {
		return l.err
	}
	for position := range slices.Chunk(m.positions, s.Width) {
		add(position, types)
	}
	return nil
}
