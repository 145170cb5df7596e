// Package config reads maitre.yaml, and the server lists of other clients,
// into one model. A loaded Config is never changed.
package config

import (
	"time"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// A Config is a loaded file with every default filled in.
type Config struct {
	Path     string    // absolute; empty for a config that came from no file
	Warnings []Problem // what loaded but deserves a word

	Servers        []*Server // in the file's order, switched-off ones included
	HideParams     []string  // globs on top-level parameter names
	MaxNameLength  int
	MaxMessageSize int64
	ListWait       time.Duration
	Limits         Limits
	HTTP           HTTP
}

// Limits bound what clients can make maitre hold.
type Limits struct {
	Sessions     int           // open HTTP sessions; 10000
	SessionIdle  time.Duration // an HTTP session with nothing open ends after this; 30m
	Processes    int           // servers started for single sessions; 64
	OpenRequests int           // per session; 1024
	AllRequests  int           // in all; 16384
	Drain        time.Duration // how long open calls may run on after SIGTERM; 30s
}

// HTTP says who may reach the HTTP front besides loopback.
type HTTP struct {
	AllowedHosts   []string // host or host:port
	AllowedOrigins []string // scheme://host[:port]
}

// A Server says how to reach one MCP server and how its tools should read.
// Variables are expanded and paths are absolute.
type Server struct {
	Name string
	At   Position
	// Unusable is why the server cannot be started (an unset variable, a missing env file), or nil.
	Unusable error
	// Secrets are the texts that must reach no log, error or model.
	Secrets []string

	// Exactly one of Command, URL and Catalog is set.
	Command    string
	Args       []string
	Env        map[string]string // env_file, then env
	Cwd        string            // the config's folder by default
	InheritEnv bool
	URL        string
	Headers    map[string]string
	Transport  string // TransportAuto, TransportHTTP or TransportSSE
	Catalog    string // a file with a saved list

	Enabled      bool
	Lazy         bool
	Protocol     string // ProtocolAuto, ProtocolLegacy or ProtocolModern
	Instances    string // InstancesShared or InstancesSession
	Timeout      time.Duration
	MaxTimeout   time.Duration
	StartTimeout time.Duration
	Roots        []string // URIs; nil leaves the client's roots as they are

	Prefix  string
	Include []string // nil includes everything
	Exclude []string
	Params  []*Param // for each tool that has the parameter
	Tools   []*Tool
}

// Values of a server's transport, protocol and instances.
const (
	TransportAuto = "auto"
	TransportHTTP = "http"
	TransportSSE  = "sse"

	ProtocolAuto   = "auto"
	ProtocolLegacy = "legacy"
	ProtocolModern = "modern"

	InstancesShared  = "shared"
	InstancesSession = "session"
)

// A Tool is the curation of one of a server's tools.
type Tool struct {
	Key string // the server's own name for it
	At  Position

	Name        string // offered as is; empty keeps prefix + Key
	Title       *string
	Description *string
	Annotations wire.Value // a merge patch
	Schema      wire.Value // a merge patch on the whole input schema
	Hide        bool
	Params      []*Param
}

// A Param is the curation of one parameter.
type Param struct {
	Key string // a dotted name reaches a nested property
	At  Position

	Description *string
	Schema      wire.Value // a merge patch
	Hide        *bool
	Value       wire.Value // nil if there is none; null is a value
	From        string     // meta.KEY, header.NAME or claim.NAME
}

// A Position is a place in a config file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

// A Problem is a fault or a warning, with its place.
type Problem struct {
	At      Position
	Message string
}
