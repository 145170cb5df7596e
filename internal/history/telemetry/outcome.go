// Package telemetry exports what maitre does: metrics for Prometheus, and
// traces over OTLP.
//
// It is told names and outcomes, never arguments, results or the text of an
// error, so it cannot leak them. Which calls are observed is package gateway's
// concern.
package telemetry

// A Status says how a call ended. It is the value of the status label.
type Status string

// The statuses.
const (
	OK        Status = "ok"
	Failed    Status = "error"
	Cancelled Status = "cancelled"
	// Unfinished is a round that ended in a question: the client will call again with the answer.
	Unfinished Status = "input_required"
)

// Classes of failure, for those that have no JSON-RPC code.
const (
	ToolError  = "tool_error" // a result with isError
	NoAnswer   = "no_answer"  // the server is down, or took too long
	OtherError = "_OTHER"
)

// An Outcome is all that is exported of a call's end.
type Outcome struct {
	Status Status
	Code   int    // of a JSON-RPC error
	Class  string // of any other failure
}
