package bert

// Every arm64 processor has NEON.
func tile(a []float32, aStep int, panel, bias, c []float32, cStep int) {
	neonTile(&a[0], aStep, &panel[0], len(panel)/tileColumns, &bias[0], &c[0], cStep)
}

//go:noescape
func neonTile(a *float32, aStep int, panel *float32, in int, bias, c *float32, cStep int)
