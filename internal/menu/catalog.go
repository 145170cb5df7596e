package menu

import (
	"time"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// A Catalog is what one running server offers. It is never changed once made.
type Catalog struct {
	Server       string        `json:"server"` // its name in the config
	Revision     wire.Revision `json:"revision"`
	OverHTTP     bool          `json:"over_http"`
	Info         wire.Value    `json:"info,omitempty"`
	Capabilities wire.Value    `json:"capabilities,omitempty"`
	Instructions wire.Value    `json:"instructions,omitempty"` // a JSON string
	// Entries holds every page of each wire.List, as the server sent them, valid or not.
	Entries [len(wire.Lists)][]wire.Value `json:"entries"`
	// Blocked says why tools must be withheld, by the server's own names for them.
	Blocked map[string]string `json:"-"`
}

// Freshness is how long a list may be kept, and by whom.
type Freshness struct {
	Expires time.Time // zero for a server that gives no hint
	Public  bool
}
