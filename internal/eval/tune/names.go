package tune

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A new name must win this many cases, since clients' permissions and users' habits go by the old one.
const renameWins = 2

var nameWord = regexp.MustCompile(`[A-Z][a-z0-9]+|[a-z0-9]+`)

// rename offers each tool that is often missed under the names that the model may be looking for.
func (s *search) rename(ctx context.Context) error {
	if s.original.menu.Search != nil { // there, the model copies a name from its search
		return nil
	}
	failures := slices.DeleteFunc(s.failures(renameWins, missed), func(f *toolFailure) bool {
		tool := s.original.menu.Source.Tool(f.tool)
		return s.isCited(f.tool) || !s.Subject.CanRename(tool, strings.TrimSuffix(tool.Name, tool.Original)+"renamed")
	})
	failures = first(failures, toolsPerStep)
	if err := s.write(ctx, slices.DeleteFunc(slices.Clone(failures), s.hasDraft)); err != nil {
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

// isCited reports whether another tool's text or the user's instructions name a tool. The config's own texts do not follow a rename.
func (s *search) isCited(tool string) bool {
	return strings.Contains(s.Subject.Instructions(), tool) || slices.ContainsFunc(s.original.menu.Source.Tools, func(other *menu.Tool) bool {
		return other.Name != tool && strings.Contains(string(other.Definition.Without("name")), tool)
	})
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
	words := slices.DeleteFunc(s.keywordsBeyond(f.tool, name), func(word string) bool { return !s.describes(word, f.tool) })
	if len(words) > 0 {
		words = first(words, 2)
		reason := fmt.Sprintf("%s Its cases often say %s.", f.reason(), strings.Join(words, " and "))
		options = append(options, change{text: s.nameWith(words, name), reason: reason})
	}
	if madeUp := s.madeUpFor(f.tool); len(madeUp) > 0 {
		options = append(options, change{text: madeUp[0], reason: fmt.Sprintf("%s The model made up %s.", f.reason(), prose.Some(madeUp, 3))})
	}
	for _, d := range s.drafts[f.tool] {
		options = append(options, change{text: d.name, reason: f.reason(), by: s.report.Writer})
	}
	return options
}

// describes reports whether a word is true of a tool as a whole, and not just of a few requests.
func (s *search) describes(word, tool string) bool {
	const telling = 0.5 // of its cases
	stem := english.Stem(word, true)
	return stemsOf(s.original.description(tool) + " " + s.latestDraft(tool))[stem] != "" ||
		slices.ContainsFunc(s.keywords[tool], func(k keyword) bool { return k.share >= telling && english.Stem(k.word, true) == stem })
}

// madeUpFor returns the names that the model made up for a tool, of those that start with the commonest word. The shortest is first.
func (s *search) madeUpFor(tool string) []string {
	prefix := strings.TrimSuffix(tool, s.original.menu.Source.Tool(tool).Original)
	byWord, counts := map[string][]string{}, map[string]int{}
	for _, i := range s.indexes(func(i int) bool { return s.expected(s.sample[i]) == tool }) {
		for _, c := range s.kept {
			if trial, _ := c.miss(i); trial.Outcome == eval.MadeUpName && prose.IsName(trial.Picked, "_-") {
				word := strings.ToLower(nameWord.FindString(strings.TrimPrefix(trial.Picked, prefix)))
				byWord[word] = append(byWord[word], trial.Picked)
				counts[word]++
				break
			}
		}
	}
	words := slices.DeleteFunc(commonest(counts), func(word string) bool { return counts[word] < renameWins || !s.describes(word, tool) })
	if len(words) == 0 {
		return nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(byWord[words[0]])))
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

// nameWith starts a name with keywords, since a model chooses by the first word. Where many
// of the menu's names end alike, as in "WeatherTool", that ending is all that stays.
func (s *search) nameWith(keywords []string, name string) string {
	words, tools := nameWord.FindAllString(name, -1), s.tools()
	if len(words) == 0 || !unicode.IsUpper(rune(name[0])) {
		return keywords[0] + "_" + name
	}
	ending := words[len(words)-1]
	if alike := slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !strings.HasSuffix(tool, ending) }); 3*len(alike) > len(tools) {
		name = ending
	} else {
		keywords = keywords[:1]
	}
	for _, word := range slices.Backward(keywords) {
		name = capitalized(word) + name
	}
	return name
}
