package wire

import "slices"

// A Revision is a version of MCP. Revisions are dates, so they compare as strings.
type Revision string

// The revisions that maitre speaks.
const (
	Rev20241105 Revision = "2024-11-05"
	Rev20250326 Revision = "2025-03-26"
	Rev20250618 Revision = "2025-06-18"
	Rev20251125 Revision = "2025-11-25"
	Rev20260728 Revision = "2026-07-28"

	LatestLegacy = Rev20251125
	Latest       = Rev20260728
)

// Revisions lists them, newest first.
var Revisions = []Revision{Rev20260728, Rev20251125, Rev20250618, Rev20250326, Rev20241105}

// Known reports whether maitre speaks r.
func (r Revision) Known() bool { return slices.Contains(Revisions, r) }

// Modern reports whether r is stateless. The others, which open with initialize, are legacy.
func (r Revision) Modern() bool { return r >= Rev20260728 }

// Methods.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	ToolsList     = "tools/list"
	ToolsCall     = "tools/call"
	PromptsList   = "prompts/list"
	PromptsGet    = "prompts/get"
	ResourcesList = "resources/list"
	TemplatesList = "resources/templates/list"
	ResourcesRead = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Listen        = "subscriptions/listen"
	Complete      = "completion/complete"
	SetLevel      = "logging/setLevel"
	TasksGet      = "tasks/get"
	TasksResult   = "tasks/result"
	TasksUpdate   = "tasks/update"
	TasksCancel   = "tasks/cancel"
	TasksList     = "tasks/list"
	CreateMessage = "sampling/createMessage"
	Elicit        = "elicitation/create"
	RootsList     = "roots/list"
)

// Notifications.
const (
	Initialized         = "notifications/initialized"
	Cancelled           = "notifications/cancelled"
	Progress            = "notifications/progress"
	LogMessage          = "notifications/message"
	ToolsChanged        = "notifications/tools/list_changed"
	PromptsChanged      = "notifications/prompts/list_changed"
	ResourcesChanged    = "notifications/resources/list_changed"
	ResourceUpdated     = "notifications/resources/updated"
	RootsChanged        = "notifications/roots/list_changed"
	ListenAcknowledged  = "notifications/subscriptions/acknowledged"
	ElicitationComplete = "notifications/elicitation/complete"
	TaskStatus          = "notifications/tasks/status" // 2025-11-25
	TaskChanged         = "notifications/tasks"        // the tasks extension
)

// Keys of _meta.
const (
	MetaVersion        = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities   = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo     = "io.modelcontextprotocol/clientInfo"
	MetaLogLevel       = "io.modelcontextprotocol/logLevel"
	MetaServerInfo     = "io.modelcontextprotocol/serverInfo"
	MetaSubscriptionID = "io.modelcontextprotocol/subscriptionId"
	MetaRelatedTask    = "io.modelcontextprotocol/related-task"
	MetaProgressToken  = "progressToken"
	MetaParams         = "maitre/params"
)

// Extensions, as capabilities name them.
const (
	ExtensionTasks = "io.modelcontextprotocol/tasks"
	ExtensionUI    = "io.modelcontextprotocol/ui"
)

// HTTP headers, in the spelling that net/http keeps them under.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
)

// A List is one of the four things that a server lists.
type List int

// The lists.
const (
	Tools List = iota
	Prompts
	Resources
	Templates
)

// Lists describes each List.
var Lists = [...]struct {
	Method     string // the request that reads it
	Field      string // the result's member that holds the entries
	Identity   string // the member that tells entries apart
	Capability string // what a server declares if it has the list
	Changed    string // the notification that it changed
}{
	Tools:     {ToolsList, "tools", "name", "tools", ToolsChanged},
	Prompts:   {PromptsList, "prompts", "name", "prompts", PromptsChanged},
	Resources: {ResourcesList, "resources", "uri", "resources", ResourcesChanged},
	Templates: {TemplatesList, "resourceTemplates", "uriTemplate", "resources", ResourcesChanged},
}

// ErrorResult makes the result of a tool call that failed in a way the model should read.
func ErrorResult(text string) Value {
	return Object{}.Set("content", Array(TextBlock(text))).Set("isError", True).Encode()
}

// TextBlock makes a content block of plain text.
func TextBlock(text string) Value {
	return Object{}.Set("type", String("text")).Set("text", String(text)).Encode()
}
