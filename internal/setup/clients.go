// Package setup moves clients' servers behind maitre, and says what is wrong with them.
//
// Init reads clients' files and writes the config. Connect and Undo edit one
// client's file. What they did is kept in a ledger beside the config, so each
// can be run again after the user has edited either side.
package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// A System is what decides where clients keep their files.
type System struct {
	OS     string // as runtime.GOOS
	Home   string
	Getenv func(string) string
}

// ThisSystem returns the System that maitre runs on.
func ThisSystem() (System, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return System{}, fmt.Errorf("cannot find your home folder: %w", err)
	}
	return System{OS: runtime.GOOS, Home: home, Getenv: os.Getenv}, nil
}

// dir returns the folder that a variable names, or else one in the home folder.
func (s System) dir(variable, inHome string) string {
	return cmp.Or(s.Getenv(variable), filepath.Join(s.Home, inHome))
}

// settings is where desktop applications keep their settings.
func (s System) settings() string {
	switch s.OS {
	case "windows":
		return s.dir("APPDATA", "AppData/Roaming")
	case "darwin":
		return filepath.Join(s.Home, "Library/Application Support")
	}
	return s.dir("XDG_CONFIG_HOME", ".config")
}

// dotConfig is settings for applications that use ~/.config on macOS too.
func (s System) dotConfig() string {
	if s.OS == "windows" {
		return s.settings()
	}
	return s.dir("XDG_CONFIG_HOME", ".config")
}

// ConfigPath returns the config to write: flag, else MAITRE_CONFIG, else the one in the user's config folder.
func (s System) ConfigPath(flag string) (string, error) {
	path := cmp.Or(flag, s.Getenv("MAITRE_CONFIG"))
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		path = filepath.Join(s.Home, rest)
	}
	if path != "" {
		return filepath.Abs(path)
	}
	var paths []string
	for _, folder := range []string{cmp.Or(s.Getenv("XDG_CONFIG_HOME"), s.settings()), s.settings(), s.dotConfig()} {
		paths = append(paths, filepath.Join(folder, "maitre/maitre.yaml"), filepath.Join(folder, "maitre/maitre.yml"))
	}
	return cmp.Or(firstThat(paths, exists), paths[0]), nil
}

// A Client is an application that starts MCP servers.
type Client struct {
	ID, Title string

	block    string // the key that holds its servers
	dialect  string // a file name by which package config knows its rules
	inherits bool   // its servers get its whole environment
	filters  bool   // it holds back secret variables unless an entry names them
	variable string // how its entries refer to a variable, where maitre's entry has to
}

// The clients that need more than a row of the table.
const (
	claudeDesktop = "claude-desktop"
	claudeCode    = "claude-code"
	vsCode        = "vscode"
	codex         = "codex"
	gemini        = "gemini"
	zed           = "zed"
	cline         = "cline"
)

// Clients lists the clients that maitre knows.
func Clients() []Client {
	const usual, plain, env = "mcpServers", "mcp.json", "${env:%s}"
	return []Client{
		{ID: claudeDesktop, Title: "Claude Desktop", block: usual, dialect: plain},
		{ID: claudeCode, Title: "Claude Code", block: usual, dialect: ".claude.json", inherits: true},
		{ID: vsCode, Title: "VS Code", block: "servers", dialect: plain, inherits: true, variable: env},
		{ID: "copilot", Title: "Copilot", block: usual, dialect: ".mcp.json", inherits: true},
		{ID: "cursor", Title: "Cursor", block: usual, dialect: plain, inherits: true, variable: env},
		{ID: "windsurf", Title: "Windsurf", block: usual, dialect: plain, inherits: true, variable: env},
		{ID: codex, Title: "Codex", block: "mcp_servers", dialect: "config.toml", filters: true},
		{ID: gemini, Title: "Gemini CLI", block: usual, dialect: "settings.json", inherits: true, filters: true, variable: "${%s}"},
		{ID: zed, Title: "Zed", block: "context_servers", dialect: plain, inherits: true},
		{ID: cline, Title: "Cline", block: usual, dialect: "cline_mcp_settings.json", inherits: true, variable: env},
	}
}

// ClientIDs lists the names that ClientNamed takes.
func ClientIDs() []string {
	var ids []string
	for _, c := range Clients() {
		ids = append(ids, c.ID)
	}
	return ids
}

// ClientNamed finds a client by its ID or title, whatever the case and spacing.
func ClientNamed(name string) (Client, error) {
	bare := func(text string) string {
		return strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.ToLower(text))
	}
	for _, c := range Clients() {
		if bare(name) == bare(c.ID) || bare(name) == bare(c.Title) {
			return c, nil
		}
	}
	return Client{}, fmt.Errorf("unknown client %q; choose one of %s", name, strings.Join(ClientIDs(), ", "))
}

// files lists where the client may keep the user's servers, the one that it prefers first.
func (c Client) files(s System) []string {
	join := filepath.Join
	switch c.ID {
	case claudeDesktop:
		const name = "claude_desktop_config.json"
		usual := join(s.settings(), "Claude", name)
		if s.OS == "windows" { // the packaged build reads its own copy where it has one
			return []string{join(s.dir("LOCALAPPDATA", "AppData/Local"), "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude", name), usual}
		}
		return []string{usual, join(s.settings(), "claude", name)}
	case claudeCode:
		return []string{join(s.dir("CLAUDE_CONFIG_DIR", ""), ".claude.json")}
	case vsCode:
		return []string{join(s.settings(), "Code/User/mcp.json")}
	case "copilot":
		return []string{join(s.dir("COPILOT_HOME", ".copilot"), "mcp-config.json")}
	case "cursor":
		return []string{join(s.Home, ".cursor/mcp.json")}
	case "windsurf":
		const name = "mcp_config.json"
		return []string{join(s.dotConfig(), "devin", name), join(s.Home, ".codeium/windsurf", name), join(s.Home, ".codeium", name)}
	case codex:
		return []string{join(s.dir("CODEX_HOME", ".codex"), "config.toml")}
	case gemini:
		return []string{join(s.Home, ".gemini/settings.json")}
	case zed:
		switch s.OS {
		case "windows":
			return []string{join(s.settings(), "Zed/settings.json")}
		case "darwin":
			return []string{join(s.Home, ".config/zed/settings.json")}
		}
		return []string{join(s.settings(), "zed/settings.json")}
	}
	const name, storage = "settings/cline_mcp_settings.json", "User/globalStorage/saoudrizwan.claude-dev"
	return []string{
		join(s.Home, ".cline/data", name), join(s.settings(), "Code", storage, name),
		join(s.settings(), "Cursor", storage, name), join(s.Home, ".cline/mcp.json"),
	}
}

// File returns the file in which the client keeps the user's servers. It may not exist yet.
func (c Client) File(s System) string {
	files := c.files(s)
	hasFolder := func(file string) bool { return exists(filepath.Dir(file)) }
	if c.ID == claudeDesktop && s.OS == "windows" {
		packaged := exists(filepath.Join(files[0], "../../../.."))
		if !exists(files[0]) && (exists(files[1]) || !packaged) {
			return files[1]
		}
		return files[0]
	}
	return cmp.Or(firstThat(files, exists), firstThat(files, hasFolder), files[0])
}

func firstThat(paths []string, holds func(string) bool) string {
	for _, path := range paths {
		if holds(path) {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
