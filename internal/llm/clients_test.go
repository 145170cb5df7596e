package llm

import (
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
)

func TestAModelHasOneClientUntilItsConfigChanges(t *testing.T) {
	cfg := &config.Config{Models: []*config.Model{{Name: "first"}}}
	clients := &Clients{Config: func() *config.Config { return cfg }}
	named, err := clients.Get("first")
	if unnamed, _ := clients.Get(""); err != nil || unnamed != named {
		t.Errorf("the first model has two clients, or none: %v", err)
	}
	cfg = &config.Config{Models: []*config.Model{{Name: "first"}}}
	if reloaded, _ := clients.Get("first"); reloaded == named {
		t.Error("the old client outlived a reload")
	}
}
