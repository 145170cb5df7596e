package calllog

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A version is one wording of a tool.
type version struct {
	digest string
	schema menu.Checker
}

// versions caches the wordings that the store has, or gets with the next batch.
type versions struct {
	byTool   map[*menu.Tool]*version
	byDigest map[string]*version
	fresh    []store.ToolVersion
}

func (vs *versions) of(tool *menu.Tool, seen time.Time, secrets redact.Redactor) *version {
	if v := vs.byTool[tool]; v != nil {
		return v
	}
	if vs.byTool == nil {
		vs.byTool, vs.byDigest = map[*menu.Tool]*version{}, map[string]*version{}
	}
	// Only what a model reads: the rest of a definition varies with the client's revision.
	var read wire.Object
	for _, key := range []string{"name", "description", "inputSchema"} {
		read = read.Set(key, tool.Definition.Get(key))
	}
	definition, _ := secrets.Body(read.Encode().Compact(), false, math.MaxInt)
	sum := sha256.Sum256([]byte(definition))
	digest := hex.EncodeToString(sum[:8])
	v := vs.byDigest[digest]
	if v == nil {
		v = &version{digest, menu.NewChecker(read.Get("inputSchema"))}
		vs.fresh = append(vs.fresh, store.ToolVersion{Version: digest, Definition: definition, FirstSeen: seen})
	}
	vs.byTool[tool], vs.byDigest[digest] = v, v
	return v
}

func (vs *versions) takeNew() []store.ToolVersion {
	fresh := vs.fresh
	vs.fresh = nil
	return fresh
}
