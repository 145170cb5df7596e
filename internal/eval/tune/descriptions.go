package tune

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

const (
	examplesPerTool = 5
	mostShortened   = 20
	// maxDrafts is how often one tool may go to the writer.
	maxDrafts = 3
)

// describe tries new descriptions for the tools that are confused: the writer's, or else the old one with keywords.
func (s *search) describe(ctx context.Context) error {
	failures := first(s.failures(2, missedOrTaken), toolsPerStep)
	needDraft := slices.DeleteFunc(slices.Clone(failures), func(f *toolFailure) bool {
		latest := s.latestDraft(f.tool)
		isUntried := latest != "" && latest != s.best.description(f.tool) && !s.tried[s.rewording(f.tool, latest, "").key()]
		return isUntried || len(s.drafts[f.tool]) >= maxDrafts
	})
	if err := s.write(ctx, needDraft); err != nil {
		return err
	}
	var options changes
	for _, f := range failures {
		current := s.best.description(f.tool)
		option := s.rewording(f.tool, s.latestDraft(f.tool), f.reason())
		if words := s.keywordsBeyond(f.tool, current); option.text == "" && len(words) > 0 {
			option.text, option.by = strings.TrimSpace(current+" Keywords: "+strings.Join(first(words, 5), ", ")+"."), byRule
		}
		if option.text != "" && option.text != current {
			options = append(options, option)
		}
	}
	return s.choose(ctx, "descriptions", options, 1)
}

// rewording keeps what an earlier one did to the parameters.
func (s *search) rewording(tool, text, reason string) change {
	params := s.best.changes.of(LeverDescription, tool).last().params
	return change{lever: LeverDescription, tool: tool, text: text, params: params, reason: reason, by: s.report.Writer}
}

// level tries the menu levelled by rule, if that makes it much shorter.
func (s *search) level(ctx context.Context) error {
	const leastSaving = 0.05
	levelled, saved := s.levelled()
	if float64(saved) < leastSaving*float64(s.best.tokens) {
		return nil
	}
	return s.attempt(ctx, "levelled", levelled...)
}

// levelled returns the rule's texts for the tools that are not yet reworded, and the tokens that they save.
func (s *search) levelled() (all changes, saved int) {
	definitions := s.original.menu.Tools()
	for i, texts := range wording.Level(definitions) {
		tool, saving := definitions[i].Get("name").Text(), tokens.Tool(definitions[i])-tokens.Tool(texts.On(definitions[i]))
		if saving > 0 && len(s.best.changes.of(LeverDescription, tool)) == 0 {
			c := change{lever: LeverDescription, tool: tool, text: texts.Description, params: texts.Params, reason: "It was wordier than the rest."}
			all, saved = append(all, c), saved+saving
		}
	}
	return all, saved
}

// shorten wins back the tokens that other changes have added, from the longest descriptions.
func (s *search) shorten(ctx context.Context) error {
	excess := s.best.tokens - s.original.tokens
	if excess <= 0 {
		return nil
	}
	if levelled, saved := s.levelled(); saved >= excess {
		if err := s.attempt(ctx, "levelled", levelled...); err != nil || s.best.tokens <= s.original.tokens {
			return err
		}
	}
	length := func(tool string) int { return tokens.Count(s.best.description(tool)) }
	tools := s.tools()
	slices.SortStableFunc(tools, func(a, b string) int { return cmp.Compare(length(b), length(a)) })
	// A writer saves about a third, and twice the excess leaves room for later changes.
	var long []*toolFailure
	for total := 0; total < 6*excess && len(long) < min(len(tools), mostShortened); total += length(long[len(long)-1].tool) {
		long = append(long, &toolFailure{tool: tools[len(long)]})
	}
	if err := s.write(ctx, slices.DeleteFunc(slices.Clone(long), s.hasDraft)); err != nil {
		return err
	}
	var shorter changes
	for _, f := range long {
		if text := s.latestDraft(f.tool); text != "" && 10*tokens.Count(text) < 9*length(f.tool) {
			shorter = append(shorter, s.rewording(f.tool, text, "A shorter text pays for the tokens that other changes add."))
		}
	}
	return s.attempt(ctx, "shorter descriptions", shorter...)
}

// addExamples gives search some requests for each tool that the model did not find.
func (s *search) addExamples(ctx context.Context) error {
	if s.original.menu.Search == nil {
		return nil
	}
	var all changes
	for _, f := range s.failures(1, missed) {
		examples := slices.Clone(s.original.menu.Source.Tool(f.tool).Examples)
		for _, query := range first(s.requestsFor(f.tool, s.seen[len(s.sample):]), examplesPerTool) {
			if !slices.Contains(examples, query) {
				examples = append(examples, query)
			}
		}
		if len(examples) > len(s.original.menu.Source.Tool(f.tool).Examples) && len(s.best.changes.of(LeverExamples, f.tool)) == 0 {
			all = append(all, change{lever: LeverExamples, tool: f.tool, list: examples, reason: f.reason()})
		}
	}
	return s.attempt(ctx, "examples", all...)
}

// requestsFor returns the queries that are meant for a tool, from the last, so that those outside the sample come first.
func (s *search) requestsFor(tool string, among []cases.Case) (queries []string) {
	for _, c := range slices.Backward(among) {
		if s.expected(c) == tool {
			queries = append(queries, c.Query)
		}
	}
	return queries
}
