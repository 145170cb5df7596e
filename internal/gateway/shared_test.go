package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/mcptest"
)

// Short names for the helpers in package mcptest.

type (
	caller = mcptest.Caller
	gate   = mcptest.Gate
	peer   = mcptest.Peer
)

const (
	approve           = mcptest.Approve
	dbSettings        = mcptest.DBSettings
	dbText            = mcptest.DBText
	dbToken           = mcptest.DBToken
	elicitation       = mcptest.Elicitation
	elicitationParams = mcptest.ElicitationParams
	fromSub           = mcptest.FromSub
	initialize        = mcptest.Initialize
	keysOnly          = mcptest.KeysOnly
	legacy            = mcptest.Legacy
	modern            = mcptest.Modern
	overHTTP          = mcptest.OverHTTP
	overSSE           = mcptest.OverSSE
	overStdio         = mcptest.OverStdio
	ping              = mcptest.Ping
	resourceUpdated   = mcptest.ResourceUpdated
	roots             = mcptest.Roots
	ruleKeys          = mcptest.RuleKeys
	sampling          = mcptest.Sampling
	samplingParams    = mcptest.SamplingParams
	tasksExtension    = mcptest.TasksExtension
	toolsChanged      = mcptest.ToolsChanged
	unchecked         = mcptest.Unchecked
	whoTool           = mcptest.WhoTool
)

var (
	addGate         = mcptest.AddGate
	addTeller       = mcptest.AddTeller
	answer          = mcptest.Answer
	awaitMessage    = mcptest.AwaitMessage
	bearer          = mcptest.Bearer
	callsThenEchoes = mcptest.CallsThenEchoes
	cancelled       = mcptest.Cancelled
	check           = mcptest.Check
	echoes          = mcptest.Echoes
	eventually      = mcptest.Eventually
	fails           = mcptest.Fails
	failsWith       = mcptest.FailsWith
	field           = mcptest.Field
	findTool        = mcptest.FindTool
	forTask         = mcptest.ForTask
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
	readOnlyTool    = mcptest.ReadOnlyTool
	reads           = mcptest.Reads
	refused         = mcptest.Refused
	ruledServer     = mcptest.RuledServer
	signedIn        = mcptest.SignedIn
	sized           = mcptest.Sized
	stall           = mcptest.Stall
	startCall       = mcptest.StartCall
	startWipe       = mcptest.StartWipe
	subscribe       = mcptest.Subscribe
	succeeded       = mcptest.Succeeded
	succeeds        = mcptest.Succeeds
	task            = mcptest.Task
	toolCall        = mcptest.ToolCall
	toolError       = mcptest.ToolError
	toolNames       = mcptest.ToolNames
	uriParams       = mcptest.URIParams
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	mcptest.Equal(t, what, got, want)
}
