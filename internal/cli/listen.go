package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/config"
)

const loopback = "127.0.0.1"

// listenFlags holds the flags of a command that serves HTTP.
type listenFlags struct {
	http     string
	insecure bool
	sandbox  sandboxFlags
}

func (f *listenFlags) add(cmd *cobra.Command, defaultAddress string) {
	cmd.Flags().StringVar(&f.http, "http", defaultAddress, "serve HTTP at `ADDR`: PORT or :PORT for loopback, or HOST:PORT; port 0 picks one")
	cmd.Flags().BoolVar(&f.insecure, "insecure", false, "allow an address beyond loopback without auth, where whoever reaches it can call every tool")
	f.sandbox.add(cmd)
}

// An address is a place to listen.
type address struct {
	host  string
	port  int
	https bool
}

// parseAddress reads the value of a flag. A port by itself is on defaultHost.
func parseAddress(flag, text, defaultHost string) (address, error) {
	hostPort := text
	if !strings.Contains(hostPort, ":") {
		hostPort = ":" + hostPort
	}
	host, portText, splitErr := net.SplitHostPort(hostPort)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || portErr != nil {
		return address{}, usagef("%s %q is not an address; give PORT or HOST:PORT, such as 8080 or 127.0.0.1:8080", flag, text)
	}
	if strings.EqualFold(host, "localhost") {
		host = loopback
	}
	return address{host: cmp.Or(host, defaultHost), port: int(port)}, nil
}

// address reads --http, and refuses to face a network by accident.
func (f *listenFlags) address(cfg *config.Config) (address, error) {
	addr, err := parseAddress("--http", f.http, loopback)
	if err != nil {
		return addr, err
	}
	addr.https = cfg.HTTP.TLS != nil
	if !addr.isLoopback() && !f.insecure && cfg.Auth == nil {
		return address{}, usagef("--http %s is beyond loopback, where whoever reaches it can call every tool; "+
			`use --http %d for this machine only, set "auth" in the config, or add --insecure`, f.http, addr.port)
	}
	return addr, nil
}

// listen opens the address in --http. If that is only the default and is busy, any free port will do.
func (f *listenFlags) listen(cmd *cobra.Command, cfg *config.Config) (net.Listener, address, error) {
	addr, err := f.address(cfg)
	if err != nil {
		return nil, addr, err
	}
	if addr.https {
		if _, err := app.LoadCertificate(cfg.HTTP.TLS); err != nil {
			return nil, addr, badConfig(err)
		}
	}
	listener, addr, err := addr.listen(cmd.Context())
	if err != nil && !cmd.Flags().Changed("http") {
		addr.port = 0
		return addr.listen(cmd.Context())
	}
	return listener, addr, err
}

// isLoopback counts no name as loopback, since what a name resolves to can change.
func (a address) isLoopback() bool {
	ip, err := netip.ParseAddr(a.host)
	return err == nil && ip.IsLoopback()
}

func (a address) String() string { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

// url returns the MCP endpoint for a client on this machine.
func (a address) url() string { return a.origin() + "/mcp" }

func (a address) origin() string {
	if ip, err := netip.ParseAddr(a.host); err == nil && ip.IsUnspecified() {
		a.host = loopback
	}
	if a.https {
		return "https://" + a.String()
	}
	return "http://" + a.String()
}

// listen opens a, and returns it with the port that it got.
func (a address) listen(ctx context.Context) (net.Listener, address, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.String())
	if err != nil {
		return nil, a, fmt.Errorf("%w; choose another address with --http, or port 0 for any free one", err)
	}
	if bound, ok := listener.Addr().(*net.TCPAddr); ok {
		a.port = bound.Port
	}
	return listener, a, nil
}

// announce says where a client finds us. Scripts wait for the line with the URL.
func (a address) announce(cmd *cobra.Command, cfg *config.Config) {
	notef(cmd, "Serving MCP at %s", a.url())
	switch {
	case a.isLoopback():
	case cfg.Auth == nil:
		notef(cmd, "warning: listening on %s with no authentication; list the names that clients use under http.allowed_hosts", a)
	case !a.https && !strings.HasPrefix(cfg.PublicURL(), "https://"):
		notef(cmd, "warning: tokens and keys reach %s unencrypted; set http.tls, or http.public_url to a proxy's https:// URL", a)
	}
}
