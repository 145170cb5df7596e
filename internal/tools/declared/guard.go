package declared

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	separators = `/\`
	// pathEnds are what may follow a path within an argument, as in notes/{{x}}:ro.
	pathEnds = ":;, \t\n?#\"'"
)

var (
	errOption    = errors.New(`starts with "-", so the command would take it for an option; give a value that does not`)
	errUncovers  = errors.New(`is empty, which would leave the command an option that starts with "-"; give a value`)
	errClimbs    = errors.New(`makes a ".." in a path, which would lead out of the tool's folder; give a path inside it`)
	errFolder    = errors.New("would name the tool's folder itself, not something in it; give a name")
	errRootsPath = errors.New(`is empty, which would start a path at "/"; give a name`)
)

// A finished text is a template with its values in place. Guards judge that, since
// a value that is harmless alone may not be beside its neighbours.
type finished struct {
	text   string
	placed []placement // of the values that the caller chose
}

type placement struct {
	param    string
	from, to int
	lead     string // all that the tool's author put before it
}

// finish counts a value as the author's text if vouched says so.
func (v values) finish(t config.Template, vouched func(param string, value wire.Value) bool) (f finished) {
	lead := ""
	for _, piece := range t {
		f.text, lead = f.text+piece.Text, lead+piece.Text
		if piece.Param == "" {
			continue
		}
		text := textOf(v[piece.Param])
		if vouched(piece.Param, v[piece.Param]) {
			lead += text
		} else {
			f.placed = append(f.placed, placement{piece.Param, len(f.text), len(f.text) + len(text), lead})
		}
		f.text += text
	}
	return f
}

// A guard says what is wrong with a value where it stands.
type guard func(finished, placement) error

// judge returns the first objection that g has to a value.
func (f finished) judge(g guard) error {
	for _, p := range f.placed {
		if err := g(f, p); err != nil {
			return fmt.Errorf("the argument %q %w", p.param, err)
		}
	}
	return nil
}

// asOption objects to a value that makes an option of an argument, or ends the options.
func asOption(f finished, p placement) error {
	switch {
	case p.from == p.to && (f.text == "-" || f.text == "--" || p.from == 0 && strings.HasPrefix(f.text, "-")):
		return errUncovers
	case p.from == 0 && strings.HasPrefix(f.text, "-"), f.text == "--":
		return errOption
	}
	return nil
}

// asPath objects to a value that leads out of the folder before it, or no further than that folder.
func asPath(f finished, p placement) error {
	before, after := f.text[:p.from], f.text[p.to:]
	if !strings.ContainsAny(p.lead, separators) {
		return asPathWithoutFolder(f, p)
	}
	end := len(f.text)
	if i := strings.IndexAny(after, separators+pathEnds); i >= 0 {
		end = p.to + i
	}
	steps := segments(f.text[strings.LastIndexAny(before, separators)+1 : end])
	switch { // Windows drops the dots and spaces at the end of a name
	case slices.ContainsFunc(steps, func(step string) bool { return strings.TrimRight(step, " ") == ".." }):
		return errClimbs
	case !slices.ContainsFunc(steps, func(step string) bool { return strings.Trim(step, ". ") != "" }):
		return errFolder
	}
	return nil
}

// asPathWithoutFolder lets a value name any file, as it may, but not turn the author's text into another place.
func asPathWithoutFolder(f finished, p placement) error {
	start := strings.LastIndexByte(f.text[:p.from], '=') + 1 // as in --out={{x}}/log
	first := f.text[start:]
	if i := strings.IndexAny(first, separators); i >= 0 {
		first = first[:i]
	}
	switch {
	case p.from == p.to && p.to == start && first == "" && start < len(f.text) && !f.isCallers(start):
		return errRootsPath
	case first == ".." && (!f.isCallers(start) || !f.isCallers(start+1)) && p.from <= start+len(first):
		return errClimbs
	}
	return nil
}

func (f finished) isCallers(at int) bool {
	return slices.ContainsFunc(f.placed, func(p placement) bool { return p.from <= at && at < p.to })
}

// segments splits a path as either kind of system would.
func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(separators, r) })
}
