package bert

import (
	"math"
	"sync"
)

// The loops here are hidden from the race detector, which would make them ten times slower.

// Dot returns the product of two vectors of one size: their cosine, if both have unit length.
//
//go:norace
func Dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}

// Normalize scales v to unit length, unless it is zero.
//
//go:norace
func Normalize(v []float32) {
	if length := float32(math.Sqrt(float64(Dot(v, v)))); length > 0 {
		for i := range v {
			v[i] /= length
		}
	}
}

//go:norace
func add(to, from []float32) {
	for i, x := range from[:len(to)] {
		to[i] += x
	}
}

// A norm is a layer normalization.
type norm struct {
	weight, bias []float32
	epsilon      float64
}

//go:norace
func (n norm) apply(rows []float32) {
	for width := len(n.weight); len(rows) > 0; rows = rows[width:] {
		row := rows[:width]
		var mean float32
		for _, x := range row {
			mean += x
		}
		mean /= float32(width)
		for i := range row {
			row[i] -= mean
		}
		scale := float32(1 / math.Sqrt(float64(Dot(row, row))/float64(width)+n.epsilon))
		for i, x := range row {
			row[i] = x*scale*n.weight[i] + n.bias[i]
		}
	}
}

//go:norace
func softmax(row []float32, scale float32) {
	highest := row[0]
	for _, x := range row {
		if x > highest {
			highest = x
		}
	}
	var sum float32
	for i, x := range row {
		row[i] = float32(math.Exp(float64((x - highest) * scale)))
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}

// The normal distribution is read from a table, since erf would cost half as
// much as the matrix products. Between its steps a line is right to 1e-6.
const normalRange, normalSteps = 6, 256

var normalTable = sync.OnceValue(func() []float32 {
	table := make([]float32, 2*normalRange*normalSteps+2)
	for i := range table {
		table[i] = float32((1 + math.Erf((float64(i)/normalSteps-normalRange)/math.Sqrt2)) / 2)
	}
	return table
})

//go:norace
func gelu(values []float32) {
	table := normalTable()
	for i, x := range values {
		if x > -normalRange && x < normalRange {
			place := (x + normalRange) * normalSteps
			step := int(place)
			values[i] = x * (table[step] + (place-float32(step))*(table[step+1]-table[step]))
		} else if x < 0 {
			values[i] = 0
		}
	}
}
