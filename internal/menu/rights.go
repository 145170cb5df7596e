package menu

import "github.com/maitre-mcp/maitre/internal/mcp/wire"

// lenientHints are the values of annotations for which clients, and maitre, ask the user less.
var lenientHints = [][2]string{{"readOnlyHint", "true"}, {"destructiveHint", "false"}, {"idempotentHint", "true"}, {"openWorldHint", "false"}}

// audienceKeys say whether models and widgets may call a tool.
var audienceKeys = [][]string{{"_meta", "ui", "visibility"}, {"_meta", "openai/visibility"}, {"_meta", "openai/widgetAccessible"}}

// WithoutGainedRights returns a tool's changed definition with the accepted one's hints
// and audience wherever the change would let it run with less consent, or for more callers.
func WithoutGainedRights(accepted, changed wire.Value) wire.Value {
	for _, hint := range lenientHints {
		path, lenient := []string{"annotations", hint[0]}, hint[1]
		if string(changed.Get(path...)) == lenient && string(accepted.Get(path...)) != lenient {
			changed = changed.WithPath(path, accepted.Get(path...))
		}
	}
	before, after := Tool{Definition: accepted}, Tool{Definition: changed}
	gainsApps := func(d Dialect) bool { return after.ForApp(d) && !before.ForApp(d) }
	if gainsApps(MCPApps) || gainsApps(ChatGPT) || isAppOnly(accepted.Get("_meta")) && !isAppOnly(changed.Get("_meta")) {
		for _, path := range audienceKeys {
			changed = changed.WithPath(path, accepted.Get(path...))
		}
	}
	return changed
}
