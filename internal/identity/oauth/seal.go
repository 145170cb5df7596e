package oauth

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
)

// KeyVariable may hold the key that encrypts logins.
const KeyVariable = "MAITRE_LOGIN_KEY"

// sealFormat starts every sealed text. Version 1 is JSON under AES-256-GCM, in base64.
const sealFormat = "v1:"

var (
	errOtherKey = errors.New("it was saved under another key")
	errNewer    = errors.New("a newer release of maitre saved it")
)

func (k *Keeper) givenKey() string {
	return cmp.Or(k.options.Config().Logins.Key, os.Getenv(KeyVariable))
}

// SharedKey derives a key for another purpose that is the same in every replica. It is nil unless the user gave the key for logins.
func (k *Keeper) SharedKey(purpose string) []byte {
	if len(k.givenKey()) < config.MinLoginKey {
		return nil
	}
	key, _ := hkdf.Key(sha256.New, []byte(k.givenKey()), nil, "maitre "+purpose, 32) // it fails only for a far greater length
	return key
}

func (k *Keeper) cipher(create bool) (cipher.AEAD, error) {
	secret := k.givenKey()
	if secret == "" && k.options.Config().Store != "" {
		return nil, fmt.Errorf(`replicas must share the key for logins; set logins.key or $%s to the same text in each, as from "openssl rand -base64 32"`, KeyVariable)
	} else if secret == "" {
		var err error
		if secret, err = k.keys.get(create); err != nil {
			return nil, err
		}
	} else if len(secret) < config.MinLoginKey {
		return nil, fmt.Errorf(`the key for logins is too short; give logins.key or $%s at least %d characters, as from "openssl rand -base64 32"`,
			KeyVariable, config.MinLoginKey)
	}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "maitre logins "+sealFormat, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal encrypts a value for the row with that id. It cannot be opened in another's.
func (k *Keeper) seal(id string, value any) (string, error) {
	aead, err := k.cipher(true)
	if err != nil {
		return "", err
	}
	plain, err := json.Marshal(value)
	return sealFormat + base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, plain, []byte(id))), err
}

func (k *Keeper) unseal(id, sealed string, value any) error {
	text, known := strings.CutPrefix(sealed, sealFormat)
	if !known {
		return fmt.Errorf("%w; upgrade maitre", errNewer)
	}
	aead, err := k.cipher(false)
	if err != nil {
		return err
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err == nil {
		data, err = aead.Open(nil, nil, data, []byte(id))
	}
	if err != nil {
		return errOtherKey
	}
	return json.Unmarshal(data, value)
}
