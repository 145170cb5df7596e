package config

import (
	"path/filepath"
	"slices"
)

// Chat shapes the agent loop.
type Chat struct {
	System   string `key:"system" doc:"The system prompt. Servers' instructions follow it."`
	Steps    int    `key:"steps" default:"25" doc:"How often the model is asked for one message of the user's."`
	Parallel int    `key:"parallel" default:"8" doc:"How many of one reply's calls run at once."`
}

// RootURI makes a root of a URI, or of a path from the working folder.
func RootURI(text string) (string, error) {
	dir, err := filepath.Abs(".")
	return asURI(dir, text), err
}

// checkSampling holds each server's sampling to the models that there are.
func (c *Config) checkSampling(d *decoder, root *node) {
	var names []string
	for _, m := range c.Models {
		names = append(names, m.Name)
	}
	for _, s := range c.Servers {
		if s.Sampling == "" || slices.Contains(names, s.Sampling) {
			continue
		}
		at, fix := s.At, didYouMean(s.Sampling, names, `write a name under "models"`)
		if n := root.get("servers").get(s.Name).get("sampling"); n != nil {
			at = n.at
		}
		d.fail(at, below(below("servers", s.Name), "sampling"), "there is no model %q; %s", s.Sampling, fix)
	}
}
