package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/mcptest"
)

// Short names for the helpers in package mcptest.

type peer = mcptest.Peer

const (
	approve           = mcptest.Approve
	elicitation       = mcptest.Elicitation
	elicitationParams = mcptest.ElicitationParams
	fromSub           = mcptest.FromSub
	keysOnly          = mcptest.KeysOnly
	legacy            = mcptest.Legacy
	modern            = mcptest.Modern
	overHTTP          = mcptest.OverHTTP
	overStdio         = mcptest.OverStdio
	ping              = mcptest.Ping
	resourceUpdated   = mcptest.ResourceUpdated
	roots             = mcptest.Roots
	sampling          = mcptest.Sampling
	samplingParams    = mcptest.SamplingParams
	toolsChanged      = mcptest.ToolsChanged
	whoTool           = mcptest.WhoTool
)

var (
	addGate         = mcptest.AddGate
	answer          = mcptest.Answer
	awaitMessage    = mcptest.AwaitMessage
	bearer          = mcptest.Bearer
	callsThenEchoes = mcptest.CallsThenEchoes
	check           = mcptest.Check
	commandKeys     = mcptest.CommandKeys
	echoes          = mcptest.Echoes
	eventually      = mcptest.Eventually
	fails           = mcptest.Fails
	failsWith       = mcptest.FailsWith
	field           = mcptest.Field
	findTool        = mcptest.FindTool
	knock           = mcptest.Knock
	lastCall        = mcptest.LastCall
	legacyHTTP      = mcptest.LegacyHTTP
	legacySSE       = mcptest.LegacySSE
	legacyStdio     = mcptest.LegacyStdio
	listTools       = mcptest.ListTools
	listen          = mcptest.Listen
	modernHTTP      = mcptest.ModernHTTP
	modernStdio     = mcptest.ModernStdio
	mustHold        = mcptest.MustHold
	newPeer         = mcptest.NewPeer
	person          = mcptest.Person
	readAs          = mcptest.ReadAs
	reads           = mcptest.Reads
	signedIn        = mcptest.SignedIn
	sized           = mcptest.Sized
	stall           = mcptest.Stall
	startCall       = mcptest.StartCall
	startWipe       = mcptest.StartWipe
	subscribe       = mcptest.Subscribe
	succeeded       = mcptest.Succeeded
	succeeds        = mcptest.Succeeds
	toolCall        = mcptest.ToolCall
	toolError       = mcptest.ToolError
	toolNames       = mcptest.ToolNames
	uriParams       = mcptest.URIParams
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	mcptest.Equal(t, what, got, want)
}
