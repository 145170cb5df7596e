package app

import (
	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// OpenOwnChat starts the servers for one chat alone, so that they hear its
// capabilities and can ask for its roots as they start. It follows the config until end is called.
func (a *App) OpenOwnChat(modelName string, options chat.Options) (c *chat.Chat, end func()) {
	a.start(upstream.OneClient)
	stop := a.followConfig()
	c = chat.Open(a, chat.Transcript{Model: modelName}, options)
	return c, func() {
		stop()
		c.Close()
	}
}
