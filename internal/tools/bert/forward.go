package bert

import "math"

// A workspace is the memory of one forward pass. The texts of a batch lie one
// after another, a row for each token, so no time goes to padding.
type workspace struct {
	state, attended, context, change, inner []float32
	scores, zeros                           []float32
	head                                    linear
}

func (w *workspace) fit(s shape, rows int) {
	rows += tileRows // a text's last tile may reach past the batch
	w.state, w.context, w.change = resize(w.state, rows*s.Width), resize(w.context, rows*s.Width), resize(w.change, rows*s.Width)
	w.attended, w.inner = resize(w.attended, rows*3*s.Width), resize(w.inner, rows*s.Inner)
	w.zeros = resize(w.zeros, max(maxTokens, s.Width))
}

func (m *Model) forward(w *workspace, batch [][]int32, rows int) ([][]float32, error) {
	s := m.shape
	w.fit(s, rows)
	if err := m.lookUp(w.state, batch); err != nil {
		return nil, err
	}
	state := w.state[:rows*s.Width]
	m.inputNorm.apply(state)
	for i := range m.layers {
		l := &m.layers[i]
		l.attend.apply(w.state, s.Width, w.attended, 3*s.Width, rows)
		first := 0
		for _, tokens := range batch {
			w.attend(s, first, len(tokens))
			first += len(tokens)
		}
		l.mix.apply(w.context, s.Width, w.change, s.Width, rows)
		add(state, w.change)
		l.attentionNorm.apply(state)

		l.up.apply(w.state, s.Width, w.inner, s.Inner, rows)
		gelu(w.inner[:rows*s.Inner])
		l.down.apply(w.inner, s.Inner, w.change, s.Width, rows)
		add(state, w.change)
		l.outputNorm.apply(state)
	}
	return pool(state, batch, s.Width), nil
}

// lookUp writes each token's row: its word plus its position.
func (m *Model) lookUp(state []float32, batch [][]int32) error {
	width := m.shape.Width
	for _, tokens := range batch {
		for position, token := range tokens {
			if err := m.file.read(m.words, int(token)*width, state[:width]); err != nil {
				return err
			}
			add(state[:width], m.positions[position*width:])
			state = state[width:]
		}
	}
	return nil
}

// attend writes the context of the n rows of one text. It spills into the next
// text's rows, so texts must come in order.
func (w *workspace) attend(s shape, first, n int) {
	size, step, padded := s.Width/s.Heads, 3*s.Width, roundUp(n, tileColumns)
	scale := float32(1 / math.Sqrt(float64(size)))
	w.scores = resize(w.scores, roundUp(n, tileRows)*padded)
	for head := range s.Heads {
		queries := w.attended[first*step+head*size:]
		keys, values := queries[s.Width:], queries[2*s.Width:]

		w.head.bias = w.zeros[:padded]
		w.head.pack(keys, size, n, 1, step)
		w.head.apply(queries, step, w.scores, padded, n)
		for row := range n {
			softmax(w.scores[row*padded:][:n], scale)
		}
		w.head.bias = w.zeros[:size]
		w.head.pack(values, n, size, step, 1)
		w.head.apply(w.scores, padded, w.context[first*s.Width+head*size:], s.Width, n)
	}
}

func pool(state []float32, batch [][]int32, width int) [][]float32 {
	vectors := make([][]float32, len(batch))
	for i, tokens := range batch {
		vectors[i] = make([]float32, width)
		for range tokens {
			add(vectors[i], state)
			state = state[width:]
		}
		Normalize(vectors[i])
	}
	return vectors
}
