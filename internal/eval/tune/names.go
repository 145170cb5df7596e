package tune

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
)

// A new name must win this many cases, since clients' permissions and users' habits go by the old one.
const renameWins = 2

var nameWord = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// rename offers each tool that is often missed under the names that the model may be looking for.
func (s *search) rename(ctx context.Context) error {
	if s.original.menu.Search != nil { // there, the model copies a name from its search
		return nil
	}
	failures := slices.DeleteFunc(s.failures(renameWins, missed), func(f *toolFailure) bool {
		tool := s.original.menu.Source.Tool(f.tool)
		return !s.Subject.CanRename(tool, "renamed_"+tool.Original)
	})
	failures = first(failures, toolsPerStep)
	if err := s.write(ctx, failures, 1); err != nil {
		return err
	}
	var options changes
	taken := s.takenNames()
	for _, f := range failures {
		tool := s.original.menu.Source.Tool(f.tool)
		prefix := strings.TrimSuffix(tool.Name, tool.Original)
		for _, option := range s.nameOptions(f, tool.Original) {
			option.lever, option.tool, option.text = LeverName, f.tool, prefix+strings.TrimPrefix(option.text, prefix)
			if option.text != prefix && !taken[strings.ToLower(option.text)] && s.Subject.CanRename(tool, option.text) {
				options, taken[strings.ToLower(option.text)] = append(options, option), true
			}
		}
	}
	return s.choose(ctx, "names", options, renameWins)
}

// takenNames has the old names too, which cases and clients may still use.
func (s *search) takenNames() map[string]bool {
	taken := map[string]bool{}
	for _, tool := range s.best.menu.Source.Tools {
		taken[strings.ToLower(tool.Name)], taken[strings.ToLower(tool.DefaultName)] = true, true
	}
	return taken
}

func (s *search) nameOptions(f *toolFailure, name string) (options changes) {
	if words := s.keywordsBeyond(f.tool, name); len(words) > 0 && words[0] == s.keywords[f.tool][0].word {
		reason := fmt.Sprintf("%s %.0f%% of its cases say %q.", f.reason(), 100*s.keywords[f.tool][0].share, words[0])
		options = append(options, change{text: s.nameWith(words[0], name), reason: reason})
	}
	if madeUp := s.madeUpFor(f.tool); len(madeUp) > 0 {
		options = append(options, change{text: madeUp[0], reason: fmt.Sprintf("%s The model made up %s.", f.reason(), prose.Some(madeUp, 3))})
	}
	for _, d := range s.drafts[f.tool] {
		options = append(options, change{text: d.name, reason: f.reason(), by: s.report.Writer})
	}
	return options
}

// madeUpFor returns the names that the model made up for a tool with the first word that recurs most, the shortest first.
func (s *search) madeUpFor(tool string) []string {
	byWord, counts := map[string][]string{}, map[string]int{}
	for _, c := range slices.Compact([]*candidate{s.original, s.best}) {
		for i := range s.sample {
			trial, _ := c.miss(i)
			word := strings.ToLower(nameWord.FindString(trial.Picked))
			if trial.Outcome == eval.MadeUpName && s.expected(s.sample[i]) == tool && prose.IsName(trial.Picked, "_-") {
				byWord[word] = append(byWord[word], trial.Picked)
				counts[word]++
			}
		}
	}
	words := commonest(counts)
	if len(words) == 0 || counts[words[0]] < renameWins {
		return nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(byWord[words[0]])))
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

// nameWith starts a name with a keyword, since a model chooses by the first word. Where many
// of the menu's names end alike, as in "WeatherTool", that ending is all that stays.
func (s *search) nameWith(word, name string) string {
	if !strings.ContainsFunc(name[:1], unicode.IsUpper) {
		return word + "_" + name
	}
	words, tools := nameWord.FindAllString(name, -1), s.tools()
	ending := words[len(words)-1]
	if alike := slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !strings.HasSuffix(tool, ending) }); 3*len(alike) > len(tools) {
		name = ending
	}
	return strings.ToUpper(word[:1]) + word[1:] + name
}
