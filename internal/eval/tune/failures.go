package tune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
)

// toolsPerStep bounds the tools that are changed and measured together.
const toolsPerStep = 12

// A toolFailure is one tool's part in the best menu's failures. Its cases are indexes into the sample.
type toolFailure struct {
	tool           string
	missed         []int          // were meant for it, and got another tool or none
	taken          []int          // were meant for another
	wrongArguments []int          // got it, with the wrong arguments
	rivals         map[string]int // the tools that got the missed cases
}

// failures returns the tools for which weigh gives least or more, the heaviest first.
func (s *search) failures(least int, weigh func(*toolFailure) int) []*toolFailure {
	byTool := map[string]*toolFailure{}
	for _, tool := range s.tools() {
		byTool[tool] = &toolFailure{tool: tool, rivals: map[string]int{}}
	}
	for i, c := range s.sample {
		trial, missed := s.best.miss(i)
		if !missed {
			continue
		}
		loser, taker := byTool[s.expected(c)], byTool[trial.Picked]
		if loser != nil && trial.Outcome == eval.WrongArguments {
			loser.wrongArguments = append(loser.wrongArguments, i)
			continue
		}
		if taker != nil && trial.Outcome != eval.MadeUpName {
			taker.taken = append(taker.taken, i)
		}
		if loser != nil {
			loser.missed = append(loser.missed, i)
		}
		if loser != nil && taker != nil {
			loser.rivals[taker.tool]++
		}
	}
	all := slices.SortedFunc(maps.Values(byTool), func(a, b *toolFailure) int {
		return cmp.Or(cmp.Compare(weigh(b), weigh(a)), cmp.Compare(a.tool, b.tool))
	})
	return slices.DeleteFunc(all, func(f *toolFailure) bool { return weigh(f) < least })
}

func missed(f *toolFailure) int { return len(f.missed) }

func missedOrTaken(f *toolFailure) int { return len(f.missed) + len(f.taken) }

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// commonest returns the keys of counts, the greatest count first.
func commonest(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

// reason says in a sentence what went wrong.
func (f *toolFailure) reason() string {
	text := "It missed " + prose.Counted(len(f.missed), "case")
	if rivals := commonest(f.rivals); len(rivals) > 0 {
		text += fmt.Sprintf(" (%d went to %s)", f.rivals[rivals[0]], rivals[0])
	}
	if len(f.taken) > 0 {
		text += fmt.Sprintf(", and took %d that it should not", len(f.taken))
	}
	return text + "."
}
