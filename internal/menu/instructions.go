package menu

import (
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// joinInstructions puts the user's text before the servers'.
func (b *builder) joinInstructions() {
	m := b.menu
	m.ServerInstructions = b.serverInstructions()
	m.Instructions = m.ServerInstructions
	if b.profile == nil && b.view.Profile != "" {
		return // a profile that is gone serves nothing
	}
	if own := strings.TrimSpace(b.cfg.InstructionsOf(b.profile)); own != "" {
		m.Instructions = wire.String(strings.TrimSpace(b.cfg.RedactCredentials(own) + "\n\n" + m.ServerInstructions.Text()))
	}
}

// serverInstructions puts each server's text under its name, unless the menu has only that server.
func (b *builder) serverInstructions() wire.Value {
	var parts []string
	for _, s := range b.sections {
		text := s.citations.rename(s.catalog.Instructions, nil)
		if strings.TrimSpace(text.Text()) == "" {
			continue
		}
		if len(b.enabled) == 1 || len(b.enabled) == 2 && b.sections[len(b.sections)-1].workflows != nil {
			return text
		}
		parts = append(parts, "# "+s.server.Name+"\n\n"+text.Text())
	}
	if parts == nil {
		return nil
	}
	return wire.String(strings.Join(parts, "\n\n"))
}
