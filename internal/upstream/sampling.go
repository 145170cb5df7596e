package upstream

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Sample is the request of a server that has sampling: MODEL.
type Sample struct {
	Server, Model string
	User          *auth.Identity // whose copy of the server asks; nil for one that is shared
	Params        wire.Value
}

// A Sampler has a model answer a Sample.
type Sampler func(context.Context, Sample) (wire.Value, error)

// samples reports whether the server's sampling is answered here, and never by a client.
func (in *Instance) samples() bool { return in.sampler != nil && in.server().Sampling != "" }

func (in *Instance) sample(ctx context.Context, q Question) (wire.Value, error) {
	return in.sampler(ctx, Sample{Server: in.Name(), Model: in.server().Sampling, User: in.user, Params: q.Params})
}

// withOwn adds to a client's capabilities those that the config supplies.
func (in *Instance) withOwn(capabilities wire.Value) wire.Value {
	if in.samples() {
		capabilities = capabilities.With("sampling", wire.Value(`{"tools":{}}`)).WithPath([]string{"tasks", "requests", "sampling"}, nil)
	}
	return in.withRoots(capabilities)
}
