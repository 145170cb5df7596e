package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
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

	Cause error // from the system, if the file could not be found or read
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
func (e *Error) Unwrap() error { return e.Cause }

// A Report gathers problems, so that one run shows them all.
type Report struct {
	Faults, Warnings []Problem
}

// Fail records a fault. path names the key that it is about, and may be empty.
func (r *Report) Fail(at Position, path, format string, args ...any) {
	r.Faults = append(r.Faults, Problemf(at, path, format, args...))
}

// Warn is Fail for what does not keep the file from loading.
func (r *Report) Warn(at Position, path, format string, args ...any) {
	r.Warnings = append(r.Warnings, Problemf(at, path, format, args...))
}

// Err returns the faults as an *Error, or nil if there are none.
func (r *Report) Err() error {
	if len(r.Faults) == 0 {
		return nil
	}
	return &Error{Problems: InFileOrder(r.Faults)}
}

// Problemf makes a Problem whose message starts with path, if there is one.
func Problemf(at Position, path, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	if path != "" {
		message = path + ": " + message
	}
	return Problem{At: at, Message: message}
}

// InFileOrder sorts problems by their place, and drops repeats.
func InFileOrder(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column))
	})
	return slices.Compact(problems)
}

// JoinKey names a key under a path, quoted if a terminal could misread it.
func JoinKey(path, key string) string {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }) {
		key = strconv.Quote(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

// Dotted writes a path of keys for a message.
func Dotted(path []string) string {
	text := ""
	for _, key := range path {
		text = JoinKey(text, key)
	}
	return text
}
