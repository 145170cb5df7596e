package config

import (
	"bytes"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// RedactJSON replaces the server's secrets in the strings and keys of v.
func (s *Server) RedactJSON(v wire.Value) wire.Value { return redactJSON(v, s.Secrets) }

// RedactJSON replaces the secrets of all servers, profiles and models in the strings and keys of v.
func (c *Config) RedactJSON(v wire.Value) wire.Value { return redactJSON(v, c.Secrets()) }

// redactJSON also finds the secrets that an encoder spelt in its own way, as with \/ or \u0026.
func redactJSON(v wire.Value, secrets []string) wire.Value {
	holdsSecret := func(text string) bool { return Redact(text, secrets) != text }
	switch {
	case len(secrets) == 0, bytes.IndexByte(v, '\\') < 0 && !holdsSecret(string(v)):
		return v
	case v.IsArray():
		return v.MapItems(func(item wire.Value) wire.Value { return redactJSON(item, secrets) })
	case v.IsObject():
		object := v.Object()
		for i, member := range object {
			object[i] = wire.Member{Key: redactJSON(member.Key, secrets), Value: redactJSON(member.Value, secrets)}
		}
		return object.Encode()
	case holdsSecret(v.Text()):
		return wire.String(Redact(v.Text(), secrets))
	}
	return v
}
