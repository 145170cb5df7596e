package config

import "time"

// Approvals are the decisions in the console on calls whose client cannot ask its user.
type Approvals struct {
	Timeout    time.Duration `key:"timeout" default:"5m" min:"0" doc:"How long a call waits for a decision; 0 refuses it at once."`
	MaxWaiting int           `key:"max_waiting" default:"100" doc:"How many of one user's calls may wait in one maitre."`
}
