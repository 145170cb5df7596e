package menu

import "github.com/maitre-mcp/maitre/internal/mcp/wire"

// DidYouMean returns the end of a message that suggests the nearest of names, or "".
func DidYouMean(wrong string, names []string) string { return didYouMean(wrong, names) }

// ResolveRef returns what a $ref such as #/$defs/Filter points at in a schema, or nil.
func ResolveRef(root wire.Value, ref string) wire.Value { return resolve(root, ref) }
