package config

import (
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config/tree"
)

// Replicas says how maitres that share a PostgreSQL store reach each other.
type Replicas struct {
	Listen    string `key:"listen" expand:"true" doc:"Where to listen for other replicas, as HOST:PORT or :PORT. By default the host of --http, and any free port."`
	Advertise string `key:"advertise" expand:"true" doc:"Where the others reach this one, as HOST or HOST:PORT. By default where it listens, or else this machine's first address."`
}

func (r *Replicas) check(d *decoder, n *tree.Node, path string) {
	if _, _, err := net.SplitHostPort(r.Listen); r.Listen != "" && err != nil {
		d.Fail(n.Get("listen").At, tree.JoinKey(path, "listen"), "this is not an address; write HOST:PORT or :PORT, such as :8081")
	}
	if strings.Contains(r.Advertise, "/") {
		d.Fail(n.Get("advertise").At, tree.JoinKey(path, "advertise"), "this is not an address; write HOST or HOST:PORT, with no scheme")
	}
}

// checkStoreURL says why text cannot name a PostgreSQL store. The error quotes none of it.
func checkStoreURL(text string) error {
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		return errors.New("this is not a PostgreSQL URL; write one such as postgres://maitre:PASSWORD@db:5432/maitre")
	}
	// The rest of a password with a bare / ? or # would be taken for a name, and shown in errors.
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") || strings.Contains(u.EscapedPath(), "@") || hasAtInOptionName(u.RawQuery) {
		return errors.New("this URL cannot be read; in its password, write / ? # % and spaces as %2F %3F %23 %25 and %20")
	}
	return nil
}

func hasAtInOptionName(query string) bool {
	for option := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(option, "="); strings.Contains(name, "@") {
			return true
		}
	}
	return false
}

func (c *Config) checkStore(d *decoder, n *tree.Node) {
	// An unset variable, which stays as it was written, has been reported.
	c.Store = strings.TrimSpace(c.Store)
	if c.Store != "" && !strings.Contains(c.Store, "${") {
		if err := checkStoreURL(c.Store); err != nil {
			d.Fail(n.Get("store").At, "store", "%v", err)
		}
	}
}

func (c *Config) storeSecrets() (list secrets) {
	if c.Store != "" {
		list.addURL(c.Store)
	}
	return list
}

// LoadStore returns the store of the config at path, whatever is wrong with its other keys.
// A file that cannot be read or parsed names none, but one of a newer format is refused. Its error is an *Error.
func LoadStore(path string) (string, error) {
	data, err := fsutil.ReadFile(path)
	if err != nil {
		return "", nil
	}
	s := tree.NewSource(path)
	root, newer := translated(s, data)
	if newer {
		return "", s.Err()
	} else if root.Get("store").Scalar() == "" {
		return "", nil
	}
	s.Faults = nil
	d := &decoder{Source: s, dir: s.Folder()}
	c := &Config{Store: d.expand(root.Get("store").Scalar(), root.Get("store").At, "store")}
	c.checkStore(d, root)
	return c.Store, s.Err()
}
