//go:build !amd64 && !arm64

package bert

func tile(a []float32, aStep int, panel, bias, c []float32, cStep int) {
	portableTile(a, aStep, panel, bias, c, cStep)
}
