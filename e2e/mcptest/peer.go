// Package mcptest holds what the gateway's two rigs share: the one in internal/gateway,
// which runs maitre in the test's process, and the one in e2e/gateway, which runs the binary.
package mcptest

import (
	"net/http"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// The transports, and the last revision of each era.
const (
	OverStdio = "stdio"
	OverHTTP  = "http"
	OverSSE   = "sse"

	Legacy = rpc.Nov2025
	Modern = rpc.Modern
)

// A Peer is a revision on a transport.
type Peer struct{ Revision, Transport string }

// NewPeer pairs a revision with a transport.
func NewPeer(revision, transport string) Peer { return Peer{revision, transport} }

func (p Peer) String() string { return p.Revision + "_" + p.Transport }

// The usual peers.
var (
	LegacyStdio = NewPeer(Legacy, OverStdio)
	LegacyHTTP  = NewPeer(Legacy, OverHTTP)
	LegacySSE   = NewPeer(Legacy, OverSSE)
	ModernStdio = NewPeer(Modern, OverStdio)
	ModernHTTP  = NewPeer(Modern, OverHTTP)
)

// A Pairing is a client's peer and a server's.
type Pairing struct{ Front, Back Peer }

func (p Pairing) String() string { return p.Front.String() + "_to_" + p.Back.String() }

// Pairings lists the four pairings of eras, on stdio and on HTTP.
func Pairings() (all []Pairing) {
	for _, transport := range []string{OverStdio, OverHTTP} {
		for _, client := range []string{Legacy, Modern} {
			for _, server := range []string{Legacy, Modern} {
				all = append(all, Pairing{Peer{client, transport}, Peer{server, transport}})
			}
		}
	}
	return all
}

// Person describes a client that declares all that its revision allows, and signs its answers.
func Person(revision, name string) rawclient.Options {
	capabilities := rpc.JSON(`{"sampling":{},"roots":{"listChanged":true}}`)
	switch revision {
	case rpc.Jun2025:
		capabilities = capabilities.With("elicitation", `{}`)
	case rpc.Nov2025:
		capabilities = capabilities.With("elicitation", `{"form":{},"url":{}}`)
	case rpc.Modern:
		capabilities = `{"sampling":{},"roots":{},"elicitation":{"form":{},"url":{}}}`
	}
	return rawclient.Options{
		Capabilities: capabilities,
		Answer:       func(method string, _ rpc.JSON) rpc.JSON { return Answer(method, name) },
	}
}

// The questions that a server may ask, and params for them.
const (
	Sampling    = "sampling/createMessage"
	Elicitation = "elicitation/create"
	Roots       = "roots/list"

	SamplingParams rpc.JSON = `{"messages":[{"role":"user","content":{"type":"text","text":"Capital of Peru?"}},` +
		`{"role":"user","content":{"type":"image","data":"aGk=","mimeType":"image/png"}}],"maxTokens":9,` +
		`"modelPreferences":{"hints":[{"name":"small"}],"speedPriority":0.50}}`
	ElicitationParams rpc.JSON = `{"message":"Who are you?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`
)

// Answer is what the person of that name says to a question.
func Answer(method, name string) rpc.JSON {
	switch method {
	case Sampling:
		return rpc.F(`{"role":"assistant","content":{"type":"text","text":"Lima, says %s"},"model":"small"}`, name)
	case Elicitation:
		return rpc.F(`{"action":"accept","content":{"name":%q}}`, name)
	}
	return rpc.F(`{"roots":[{"uri":"file:///home/%s","name":"home"}]}`, name)
}

// Bearer is the header that carries a token or key.
func Bearer(credential string) http.Header {
	return http.Header{"Authorization": {"Bearer " + credential}}
}

// SignedIn is a person who sends a token or key.
func SignedIn(p Peer, name, credential string) rawclient.Options {
	options := Person(p.Revision, name)
	options.Header = Bearer(credential)
	return options
}
