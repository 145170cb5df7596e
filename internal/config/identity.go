package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Identity is StableIdentity, except that it also changes with the content of a catalog file.
func (s *Server) Identity() string {
	if s.catalogContent == "" {
		return s.StableIdentity()
	}
	stable := s.StableIdentity()
	return Hash([]byte(stable + s.catalogContent))[:len(stable)]
}

// StableIdentity is a hash of the server's name and of how it is started or reached.
// It stays the same from run to run, and when only curation or time limits change.
func (s *Server) StableIdentity() string {
	// %q is unambiguous, and prints maps in the order of their keys.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %t %q %q %q %q",
		s.Name, s.Command, s.Args, s.Env, s.Cwd, s.InheritEnv, s.URL, s.Headers, s.Transport, s.Catalog))
	return hex.EncodeToString(sum[:16])
}
