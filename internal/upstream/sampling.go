package upstream

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// A Sampler has the model of that name answer a server's sampling request.
type Sampler func(ctx context.Context, model string, params wire.Value) (wire.Value, error)

// samples reports whether the server's sampling is answered here, and never by a client.
func (in *Instance) samples() bool { return in.sampler != nil && in.server().Sampling != "" }

func (in *Instance) sample(ctx context.Context, q Question) (wire.Value, error) {
	return in.sampler(ctx, in.server().Sampling, q.Params)
}

// withOwn adds to a client's capabilities those that the config supplies.
func (in *Instance) withOwn(capabilities wire.Value) wire.Value {
	if in.samples() {
		capabilities = capabilities.With("sampling", wire.Value(`{"tools":{}}`)).WithPath([]string{"tasks", "requests", "sampling"}, nil)
	}
	return in.withRoots(capabilities)
}
