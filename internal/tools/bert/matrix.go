package bert

import "slices"

// Nearly all of the model's time goes to matrix products. They are made a tile at
// a time, and a tile is as large as fits in AVX2's sixteen registers.
const tileRows, tileColumns = 6, 16

// A linear maps rows of in numbers to rows of len(bias) numbers, a multiple of tileColumns.
type linear struct {
	in     int
	panels []float32 // for each tileColumns outputs, their weights for one input after another
	bias   []float32
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// resize returns n numbers of no certain value, in buffer if they fit.
func resize(buffer []float32, n int) []float32 { return slices.Grow(buffer[:0], n)[:n] }

// pack takes the weight from input i to output o at weights[i*inStep+o*outStep].
// Outputs that only fill the last panel get zeros.
//
//go:norace
func (l *linear) pack(weights []float32, in, out, inStep, outStep int) {
	l.in, l.panels = in, resize(l.panels, in*roundUp(out, tileColumns))
	clear(l.panels[out/tileColumns*tileColumns*in:])
	for o := range out {
		column := l.panels[o/tileColumns*tileColumns*in+o%tileColumns:]
		for i := range in {
			column[i*tileColumns] = weights[i*inStep+o*outStep]
		}
	}
}

// apply maps rows of from, which start fromStep apart, to rows of to. Both must
// have room for whole tiles; what lands in the spare rows means nothing.
func (l *linear) apply(from []float32, fromStep int, to []float32, toStep, rows int) {
	for o := 0; o < len(l.bias); o += tileColumns {
		panel, bias := l.panels[o*l.in:][:tileColumns*l.in], l.bias[o:][:tileColumns]
		for r := 0; r < rows; r += tileRows {
			// The bounds are checked here, since assembly checks none.
			a, c := from[r*fromStep:], to[r*toStep+o:]
			_, _ = a[(tileRows-1)*fromStep+l.in-1], c[(tileRows-1)*toStep+tileColumns-1]
			tile(a, fromStep, panel, bias, c, toStep)
		}
	}
}

// portableTile sets a tile of c to a × panel + bias, two rows by four columns at a time.
//
//go:norace
func portableTile(a []float32, aStep int, panel, bias, c []float32, cStep int) {
	in := len(panel) / tileColumns
	for r := 0; r < tileRows; r += 2 {
		upper, lower := a[r*aStep:][:in], a[(r+1)*aStep:][:in]
		for o := 0; o < tileColumns; o += 4 {
			u0, u1, u2, u3 := bias[o], bias[o+1], bias[o+2], bias[o+3]
			l0, l1, l2, l3 := u0, u1, u2, u3
			for i, u := range upper {
				l, w := lower[i], (*[4]float32)(panel[i*tileColumns+o:])
				u0, u1, u2, u3 = u0+u*w[0], u1+u*w[1], u2+u*w[2], u3+u*w[3]
				l0, l1, l2, l3 = l0+l*w[0], l1+l*w[1], l2+l*w[2], l3+l*w[3]
			}
			*(*[4]float32)(c[r*cStep+o:]) = [4]float32{u0, u1, u2, u3}
			*(*[4]float32)(c[(r+1)*cStep+o:]) = [4]float32{l0, l1, l2, l3}
		}
	}
}
