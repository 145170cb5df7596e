package oauth

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

// assertion signs the JWT with which a client authenticates by private key (RFC 7523, section 2.2).
func assertion(keyFile string, c *client) (string, error) {
	data, err := fsutil.ReadNamedFile(keyFile)
	if err != nil {
		return "", fmt.Errorf("oauth.private_key_file: %w", err)
	}
	key := signingKey(data)
	if key.Algorithm == "" {
		return "", fmt.Errorf("%s holds no private key that maitre can use; give an RSA, ECDSA or Ed25519 key as PEM, with no password", keyFile)
	}
	signer, err := jose.NewSigner(key, nil)
	if err != nil {
		return "", err
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		ID: rand.Text(), Issuer: c.ID, Subject: c.ID, Audience: jwt.Audience{c.Issuer},
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(2 * time.Minute)),
	}).Serialize()
}

// signingKey takes the first private key of a PEM file. It has no algorithm if there is none.
func signingKey(data []byte) jose.SigningKey {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		if err != nil {
			key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
		}
		if err != nil {
			key, err = x509.ParseECPrivateKey(block.Bytes)
		}
		if err != nil {
			continue
		}
		switch key := key.(type) {
		case *rsa.PrivateKey:
			return jose.SigningKey{Algorithm: jose.RS256, Key: key}
		case ed25519.PrivateKey:
			return jose.SigningKey{Algorithm: jose.EdDSA, Key: key}
		case *ecdsa.PrivateKey:
			bySize := map[int]jose.SignatureAlgorithm{256: jose.ES256, 384: jose.ES384, 521: jose.ES512}
			return jose.SigningKey{Algorithm: bySize[key.Params().BitSize], Key: key}
		}
	}
	return jose.SigningKey{}
}
