package menu

import (
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// withholdUnusable leaves out the declared tools that could only fail, such as one with an unset variable.
func (b *builder) withholdUnusable(s *section) {
	if s.server.Declared == nil {
		return
	}
	b.sift(s, wire.Tools, func(e *entry) error {
		if declared := s.server.Declared.Tool(e.original); declared != nil && declared.Unusable != nil {
			b.warnAt(config.Position{}, declared.Unusable.Error()+" (until then, the tool is not offered)")
			return declared.Unusable
		}
		return nil
	})
}
