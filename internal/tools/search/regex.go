package search

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

const maxPattern = 1000 // bytes

// match ranks a match in the name above one in the description, and that above one in a parameter.
func (x *index) match(ctx context.Context, pattern string, limit int) ([]Hit, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the regular expression has %d bytes; keep it to %d", len(pattern), maxPattern)
	}
	// The flags let ^ and $ hold one parameter's name. They are not the caller's, so no error shows them.
	const flags = "(?im)"
	compiled, err := regexp.Compile(flags + pattern)
	if err != nil {
		reason := strings.Replace(strings.TrimPrefix(err.Error(), "error parsing regexp: "), flags, "", 1)
		return nil, fmt.Errorf("the query is not a regular expression (%s); write RE2 syntax, such as ^git.*(issue|pull), or search by words", reason)
	}
	best := topK{size: limit}
	for i := range x.documents {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, field := range [...]int{nameField, descriptionField, parametersField} {
			score, text := fieldWeights[field]/fieldWeights[nameField], x.documents[i][field]
			if score >= best.floor && text != "" && compiled.MatchString(text) {
				best.add(Hit{Tool: x.tools[i], Score: score, Words: score})
				break
			}
		}
	}
	return best.sorted(), nil
}
