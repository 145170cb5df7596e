package menu

import (
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Catalog is what one running server offers. It is never changed once made.
type Catalog struct {
	Server       string // its name in the config
	Revision     wire.Revision
	OverHTTP     bool
	Info         wire.Value
	Capabilities wire.Value
	Instructions wire.Value // a JSON string
	// Entries holds every page of each wire.List, as the server sent them, valid or not.
	Entries [len(wire.Lists)][]wire.Value
	// Blocked says why tools must be withheld, by the server's own names for them.
	Blocked map[string]string
	// Unchecked says that the tools could not be compared with their pins, so no read-only mark is believed.
	Unchecked bool
	// NeedsLogin says that the user may not see the server's tools yet. The only one is maitre's, and asks for a login.
	NeedsLogin bool
}

// Freshness is how long a list may be kept, and by whom.
type Freshness struct {
	Expires time.Time // zero for a server that gives no hint
	Public  bool
}
