package app

import (
	"github.com/maitre-mcp/maitre/internal/host"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// OpenOwnChat starts the servers for one chat alone, so that they hear its
// capabilities and can ask for its roots as they start. It follows the config until end is called.
func (a *App) OpenOwnChat(modelName string, options host.Options) (chat *host.Chat, end func()) {
	a.start(upstream.OneClient)
	stop := a.followConfig()
	chat = host.Open(a, host.Transcript{Model: modelName}, options)
	return chat, func() {
		stop()
		chat.Close()
	}
}
