package oauth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
)

const (
	// KeyringVariable can be set to "off", which keeps a new key out of the system's keyring.
	KeyringVariable = "MAITRE_KEYRING"

	keyFileName    = "login.key"
	keyFileVersion = 1
	keyringService = "maitre"
	keyringMark    = "keyring:"
	// keyringWait leaves time to type the password of a locked keyring.
	keyringWait = 30 * time.Second
)

// A keyFile is login.key in the data folder. It names an entry of the system's
// keyring, or else holds the key itself. Whoever creates it first decides for all.
type keyFile struct {
	dir string

	mu           sync.Mutex // held while the key is read or made
	content, key string     // the file as last read, and the key that it gave
}

func (f *keyFile) get(create bool) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := filepath.Join(f.dir, keyFileName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return "", errOtherKey
		}
		if err = createKey(path); err == nil {
			data, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("the key for logins: %w; set $%s to do without the file", err, KeyVariable)
	}
	content, err := parseKeyFile(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	entry, inKeyring := strings.CutPrefix(content, keyringMark)
	switch {
	case !inKeyring:
		return content, nil
	case content == f.content:
		return f.key, nil
	}
	key, err := withKeyringTimeout(func() (string, error) { return keyring.Get(keyringService, entry) })
	if err != nil {
		return "", fmt.Errorf("the system's keyring does not give the key for logins (%w); unlock it, or delete %s and log in again with %s=off",
			err, path, KeyringVariable)
	}
	f.content, f.key = content, key
	return key, nil
}

// parseKeyFile returns the key, or the mark and entry. The file is "version 1", and that on the next line.
func parseKeyFile(data []byte) (string, error) {
	text, err := fsutil.Text(data)
	words, version := strings.Fields(text), keyFileVersion
	if err == nil && len(words) >= 2 && words[0] == "version" {
		version, err = strconv.Atoi(words[1])
		words = words[2:]
	}
	switch {
	case err == nil && version > keyFileVersion:
		return "", fmt.Errorf("%w (version %d; this one knows %d); upgrade maitre, or name another folder with --data-dir", errNewer, version, keyFileVersion)
	case err != nil || len(words) != 1 || len(words[0]) < config.MinLoginKey:
		return "", errors.New("it is empty or damaged; restore it from a backup, or delete it and log in again")
	}
	return words[0], nil
}

func createKey(path string) error {
	content := rand.Text() + rand.Text()
	if os.Getenv(KeyringVariable) != "off" {
		key, entry := content, "logins-"+rand.Text()
		if _, err := withKeyringTimeout(func() (string, error) { return "", keyring.Set(keyringService, entry, key) }); err == nil {
			content = keyringMark + entry
		}
	}
	return createOnce(path, fmt.Sprintf("version %d\n%s", keyFileVersion, content))
}

// createOnce gives a file all its content at once, with mode 0600, unless it exists.
func createOnce(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), keyFileName+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(content + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// withKeyringTimeout gives up on a keyring that waits for a prompt which nobody sees.
func withKeyringTimeout(ask func() (string, error)) (string, error) {
	type answer struct {
		text string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		text, err := ask()
		answered <- answer{text, err}
	}()
	select {
	case a := <-answered:
		return a.text, a.err
	case <-time.After(keyringWait):
		return "", errors.New("it did not answer")
	}
}
