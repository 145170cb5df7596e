package setup

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func checkClients(system System, configPath string) []Check {
	if system.Home == "" {
		return []Check{}
	}
	var sources []*source
	for _, client := range Clients() {
		sources = append(sources, &source{client: client, file: client.File(system), forUser: true})
	}
	if l, err := openState(configPath); err == nil { // projects' files are known only from there
		for _, c := range l.Connections {
			if !slices.ContainsFunc(sources, func(s *source) bool { return s.file == c.File }) {
				sources = append(sources, sourceAt(system, c.File))
			}
		}
	}
	checks := []Check{}
	for _, s := range sources {
		if !fsutil.Exists(s.file) {
			continue
		}
		if err := s.read(); err != nil {
			c := Check{Name: s.client.ID, File: s.file}
			c.addError(Warning, err.Error(), "make the file readable")
			checks = append(checks, c)
		}
		for _, e := range s.entries {
			if e.isMaitre {
				checks = append(checks, checkEntry(system, s, e))
			}
		}
	}
	return checks
}

func checkEntry(system System, s *source, e *entry) Check {
	c := Check{Name: s.client.ID, File: s.file, Status: Healthy}
	server, err := parseServer(e.keys)
	if e.disabled || err != nil {
		c.Status = Off
		return c
	}
	expanded := wire.Object{}.Set("args", wire.Strings(server.Args)).Encode()
	path := flagValue(expanded, "--config")
	again := connectAgain(system, s, path)
	if _, err := process.Resolve(server.Command, server.Cwd, server.Env); err != nil {
		c.add(Broken, fmt.Sprintf("the entry %q starts %s, which is missing or cannot be run", e.name, server.Command), again)
	}
	if path == "" {
		return c
	}
	if !filepath.IsAbs(path) {
		c.add(Warning, "its --config is relative, and the client may start maitre in any folder", "give the full path")
		return c
	}
	if cfg, err := config.Load(path); !fsutil.Exists(path) {
		c.add(Broken, fmt.Sprintf("the entry %q names the config %s, which does not exist", e.name, path), "put the file back, or remove the entry and "+again)
	} else if err != nil {
		c.add(Broken, "its config does not load: "+err.Error(), "mend "+path)
	} else if _, err := cfg.Profile(flagValue(expanded, "--profile")); err != nil {
		c.add(Broken, err.Error(), "add the profile, or "+again+" with --profile NAME")
	}
	return c
}

// connectAgain words the command that rewrites this very file's entry.
func connectAgain(system System, s *source, configPath string) string {
	command := s.client.ID
	if s.client.parseAs == "" {
		command = "CLIENT"
	}
	if s.client.parseAs == "" || !s.forUser {
		command += " --file " + process.QuotePath(s.file)
	}
	if usual, _ := system.ConfigPath(""); configPath != usual && fsutil.Exists(configPath) {
		command += " --config " + process.QuotePath(configPath)
	}
	return `run "maitre connect ` + command + `" again`
}
