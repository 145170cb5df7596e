package cli

import (
	"fmt"

	"github.com/maitre-mcp/maitre/internal/eval"
)

func estimateText(e eval.Estimate) string { return fmt.Sprint(e) }

func reportText(r eval.Report, _ int) string { return r.Summary() }
