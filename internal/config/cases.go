package config

import "path/filepath"

// CasesPath returns the file of the config's cases, which need not exist, or "" for a config that came from no file.
func (c *Config) CasesPath() string {
	if c.Cases != "" || c.Path == "" {
		return c.Cases
	}
	return filepath.Join(filepath.Dir(c.Path), "cases.jsonl")
}
