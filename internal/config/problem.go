package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// A Position is a place in a config file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

// String gives file:line:column, or as much of it as is known.
func (p Position) String() string {
	text := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n == 0 {
			break
		}
		text += ":" + strconv.Itoa(n)
	}
	return strings.TrimPrefix(text, ":")
}

// A Problem is a fault or a warning, with its place.
type Problem struct {
	At      Position
	Message string
}

// String gives the place, then the message.
func (p Problem) String() string {
	if at := p.At.String(); at != "" {
		return at + ": " + p.Message
	}
	return p.Message
}

// An Error holds all that is wrong with a config, in the file's order.
type Error struct {
	Problems []Problem

	cause error
}

// Error gives one problem a line.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the system's error when the file could not be found or read.
func (e *Error) Unwrap() error { return e.cause }

// A report gathers problems, so that one run shows them all.
type report struct {
	faults, warnings []Problem
}

func (r *report) fail(at Position, path, format string, args ...any) {
	r.faults = append(r.faults, problem(at, path, format, args...))
}

func (r *report) warn(at Position, path, format string, args ...any) {
	r.warnings = append(r.warnings, problem(at, path, format, args...))
}

func (r *report) err() error {
	if len(r.faults) == 0 {
		return nil
	}
	return &Error{Problems: inFileOrder(r.faults)}
}

func problem(at Position, path, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	if path != "" {
		message = path + ": " + message
	}
	return Problem{At: at, Message: message}
}

func inFileOrder(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column))
	})
	return slices.Compact(problems)
}

// below names a key under a path, quoted if a terminal could misread it.
func below(path, key string) string {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }) {
		key = strconv.Quote(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

// didYouMean suggests the choice that word is likely a slip for, or else gives the other advice.
func didYouMean(word string, choices []string, otherwise string) string {
	if guess := closest(word, choices); guess != "" {
		return `did you mean "` + below("", guess) + `"?`
	}
	return otherwise
}

// closest returns the choice that word is likely a slip for, or "".
func closest(word string, choices []string) string {
	squash := strings.NewReplacer("_", "", "-", "", " ", "")
	word = squash.Replace(strings.ToLower(word))
	best, limit := "", min(1+len(word)/6, 2)
	if len(word) > 64 {
		return ""
	}
	for _, choice := range choices {
		if d := prose.Distance(word, squash.Replace(strings.ToLower(choice))); d <= limit {
			best, limit = choice, d-1
		}
	}
	return best
}

func dotted(path []string) string {
	text := ""
	for _, key := range path {
		text = below(text, key)
	}
	return text
}
