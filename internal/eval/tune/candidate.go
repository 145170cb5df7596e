package tune

import (
	"math"
	"slices"

	"github.com/maitre-mcp/maitre/internal/eval"
)

// A candidate is a menu that some changes make, and how it has done on the sample so far.
type candidate struct {
	changes changes
	menu    *eval.Menu
	tokens  int
	trials  [][]eval.Trial // by case of the sample; nil where it has not been asked
	result  eval.Result    // set once it is the best
}

// share returns the share of runs in which case i was right, and whether any was answered.
func (c *candidate) share(i int) (right float64, answered bool) {
	runs := 0.0
	for _, trial := range c.trials[i] {
		if trial.Outcome != eval.Failed {
			runs++
		}
		if trial.Outcome == eval.Right {
			right++
		}
	}
	return right / max(runs, 1), runs > 0
}

// miss returns the first wrong answer to case i, with the tool named as the original menu names it.
func (c *candidate) miss(i int) (trial eval.Trial, found bool) {
	at := slices.IndexFunc(c.trials[i], func(t eval.Trial) bool { return t.Outcome != eval.Right && t.Outcome != eval.Failed })
	if at < 0 {
		return trial, false
	}
	trial = c.trials[i][at]
	if tool := c.menu.Source.Tool(trial.Picked); tool != nil && len(c.changes.of(LeverName, tool.DefaultName)) > 0 {
		trial.Picked = tool.DefaultName
	}
	return trial, true
}

// took reports whether a tool took case i from another.
func (c *candidate) took(tool string, i int) bool {
	trial, missed := c.miss(i)
	return missed && trial.Picked == tool
}

// description returns a tool's, by its original name.
func (c *candidate) description(tool string) string {
	return c.menu.Source.Tool(c.changes.nameOf(tool)).Definition.Get("description").Text()
}

// A contest is how a candidate does against another, on the cases that both have answered.
type contest struct {
	won, lost []int
	net       float64 // in cases
	squares   float64 // of each case's difference
	answered  int
	misses    int // of the other's, among those cases
}

// noise is the standard error of net, if the menus were equally good.
func (c contest) noise() float64 { return math.Sqrt(c.squares) }

func (c *candidate) against(other *candidate, counts func(i int) bool) (result contest) {
	for i := range c.trials {
		ours, weAnswered := c.share(i)
		theirs, theyAnswered := other.share(i)
		if !weAnswered || !theyAnswered || !counts(i) {
			continue
		}
		result.net += ours - theirs
		result.squares += (ours - theirs) * (ours - theirs)
		result.answered++
		if theirs < 1 {
			result.misses++
		}
		if ours > theirs {
			result.won = append(result.won, i)
		} else if ours < theirs {
			result.lost = append(result.lost, i)
		}
	}
	return result
}

func everyCase(int) bool { return true }
