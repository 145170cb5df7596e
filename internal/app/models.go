package app

import (
	"sync"

	"github.com/maitre-mcp/maitre/internal/llm"
)

// models holds one client for each name, so that all its users share one bound on concurrency.
type models struct {
	mu      sync.Mutex
	clients map[string]*llm.Client
}

// Model returns the client of the model of that name, or of the first for the empty name.
func (a *App) Model(name string) (*llm.Client, error) {
	cfg, err := a.Config().Model(name)
	if err != nil {
		return nil, err
	}
	a.models.mu.Lock()
	defer a.models.mu.Unlock()
	if a.models.clients == nil {
		a.models.clients = map[string]*llm.Client{}
	}
	if client := a.models.clients[cfg.Name]; client == nil || client.Config() != cfg {
		a.models.clients[cfg.Name] = llm.New(cfg)
	}
	return a.models.clients[cfg.Name], nil
}
