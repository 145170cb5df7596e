package setup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	serversIntro = `# maitre's config. "maitre doctor" checks it, "maitre tools" shows what a model
# sees, and "maitre lint" says what could read better.
#
# Secrets are in the .private folder beside this file; keep that out of git.
# cwd: ${MAITRE_WORKING_DIR:-.} starts a server where the client starts maitre, and
# inherit_env: true gives it the environment that the client gives maitre.
#
# A server looks like this:
#   notes:
#     command: npx                # or url: and headers:
#     args: [-y, "@modelcontextprotocol/server-filesystem", ./notes]
#     exclude: ["move_*"]         # tools to leave out
#     tools:
#       search_files: {name: find_notes, description: Find notes by file name.}

# How long a client's first list of tools waits for slow servers.
list_wait: 30s

`
	profilesIntro = `
# Each client has a profile of its own servers. To give a client another server, list it here.
`
)

// newConfig writes a config from nothing. origins says where each server came from.
func newConfig(servers, profiles wire.Object, origins map[string][]string) []byte {
	var text strings.Builder
	text.WriteString(serversIntro + "servers:\n")
	for _, m := range servers {
		text.WriteString("  # From " + strings.Trim(strconv.Quote(strings.Join(origins[m.Key.Text()], ", ")), `"`) + "\n")
		text.WriteString(yamlMember(m.Key.Text(), m.Value, 1))
	}
	if len(profiles) > 0 {
		text.WriteString(profilesIntro + yamlMember("profiles", profiles.Encode(), 0))
	}
	return []byte(text.String())
}

func yamlMember(key string, value wire.Value, depth int) string {
	text := strings.Repeat("  ", depth) + yamlText(key) + ":"
	if len(value.Object()) == 0 {
		return text + " " + yamlFlow(value) + "\n"
	}
	text += "\n"
	for _, m := range value.Object() {
		text += yamlMember(m.Key.Text(), m.Value, depth+1)
	}
	return text
}

func yamlFlow(value wire.Value) string {
	switch {
	case value.IsString():
		return yamlText(value.Text())
	case value.IsArray():
		var items []string
		for _, item := range value.Items() {
			items = append(items, yamlFlow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return string(value)
}

// yamlText leaves out the quotes only where no YAML reader could take the text for anything else.
func yamlText(text string) string {
	word := strings.ToLower(strings.TrimLeft(text, "-/"))
	simple := strings.NewReplacer("/", "", ".", "").Replace(text)
	if word != "" && 'a' <= word[0] && word[0] <= 'z' && simple == plainName(simple) &&
		!slices.Contains(strings.Fields("true false null yes no on off y n"), strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
