// Package formats tests that databases of past releases still open, and that
// what a later release wrote is refused and left as it is.
package formats
