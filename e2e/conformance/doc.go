// Package conformance runs the official MCP conformance suite against maitre,
// as a server in front of the Go SDK's fixture, and as a client of the suite's
// own servers. `make peers` installs the suite and the fixture.
package conformance
