package llm

import (
	"sync"

	"github.com/maitre-mcp/maitre/internal/config"
)

// Clients holds one Client for each model of a config, so that all its users share one limit on concurrency.
type Clients struct {
	Config func() *config.Config

	mu     sync.Mutex // covers byName
	byName map[string]*Client
}

// Get returns the client of the model of that name, or of the first for the empty name.
func (c *Clients) Get(name string) (*Client, error) {
	model, err := c.Config().Model(name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]*Client{}
	}
	if client := c.byName[model.Name]; client == nil || client.Config() != model {
		c.byName[model.Name] = New(model)
	}
	return c.byName[model.Name], nil
}
