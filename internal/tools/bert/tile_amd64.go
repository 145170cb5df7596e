package bert

import "golang.org/x/sys/cpu"

func tile(a []float32, aStep int, panel, bias, c []float32, cStep int) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		fmaTile(&a[0], aStep, &panel[0], len(panel)/tileColumns, &bias[0], &c[0], cStep)
	} else {
		portableTile(a, aStep, panel, bias, c, cStep)
	}
}

//go:noescape
func fmaTile(a *float32, aStep int, panel *float32, in int, bias, c *float32, cStep int)
