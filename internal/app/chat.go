package app

import (
	"context"
	"errors"

	"github.com/maitre-mcp/maitre/internal/host"
	"github.com/maitre-mcp/maitre/internal/upstream"
	"github.com/maitre-mcp/maitre/internal/wire"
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

// sample answers a server that has sampling: MODEL.
func (a *App) sample(ctx context.Context, modelName string, params wire.Value) (wire.Value, error) {
	client, err := a.Model(modelName)
	if err != nil {
		a.options.Logger.Warn("a server's sampling request failed: " + err.Error())
		return nil, errors.New("the model that answers this server cannot be used; maitre's log says why")
	}
	return host.Sample(ctx, client, params)
}
