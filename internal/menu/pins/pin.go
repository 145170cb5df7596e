package pins

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

func ownerOf(cfg *config.Config, server *config.Server) store.PinOwner {
	return store.PinOwner{Config: cfg.Path, Server: server.Name, Identity: server.StableIdentity()}
}

// pinsOf leaves out entries with no name, which no menu offers.
func pinsOf(tools []wire.Value) []store.Pin {
	pins := make([]store.Pin, 0, len(tools))
	for _, definition := range tools {
		if definition.Get("name").IsString() {
			pins = append(pins, pinOf(definition))
		}
	}
	return pins
}

func pinOf(definition wire.Value) store.Pin {
	text := definition.Canonical()
	sum := sha256.Sum256(text)
	return store.Pin{Tool: definition.Get("name").Text(), Digest: hex.EncodeToString(sum[:]), Definition: []byte(text)}
}
