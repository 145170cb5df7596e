package widget

import (
	"fmt"
	"strings"
)

// carriedOpenAI starts openai.js in a page that learns all from its host.
const carriedOpenAI = `window.openai || (() => {
%s
provideOpenAI({
  context: { theme: "light", displayMode: "inline", locale: navigator.language }, input: {},
  appCapabilities: { availableDisplayModes: ["inline", "fullscreen", "pip"] },
});
})();`

// WithOpenAI gives a page that was written for window.openai that object in a host that speaks only MCP Apps.
func WithOpenAI(html string) string {
	return withScript(html, fmt.Sprintf(carriedOpenAI, openAIScript))
}

// withScript puts a script before all others, but after a doctype, which only counts at the start.
func withScript(html, script string) string {
	const doctype = "<!doctype"
	at := 0
	if start := strings.Index(html, "<!"); start >= 0 && strings.EqualFold(html[start:min(len(html), start+len(doctype))], doctype) &&
		strings.TrimSpace(html[:start]) == "" {
		at = strings.IndexByte(html, '>') + 1
	}
	return html[:at] + "<script>" + script + "</script>" + html[at:]
}
