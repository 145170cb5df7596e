package conformance

import (
	"fmt"
	"net"
	"os/exec"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestAsServer(t *testing.T) {
	for _, suite := range []struct {
		revision, protocol string
		count              int
		extras             []string // not required, but the fixture passes them
	}{
		{legacy, "legacy", 30, []string{"json-schema-2020-12", "server-session-lifecycle", "server-sse-polling"}},
		{modern, "modern", 37, []string{"json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation"}},
	} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(suite.revision+"/"+transport, func(t *testing.T) {
				scenarios := required(t, suite.revision).Server
				if len(scenarios) != suite.count {
					t.Fatalf("the suite requires %d scenarios, want %d", len(scenarios), suite.count)
				}
				// On stdio the fixture speaks either era, and its sampling tools work in only one.
				server := fmt.Sprintf("command: %s, protocol: %s", compact(testenv.GoSDKServer(t)), suite.protocol)
				if transport == "http" {
					server = fmt.Sprintf("url: %q", fixtureURL(t, suite.revision == modern))
				}
				config := testenv.WriteFile(t, "maitre.yaml", "list_wait: 1m\nservers:\n  fixture: {prefix: \"\", "+server+"}\n")

				r := runSuite(t, nil, "server", "--url", testenv.ServeHTTP(t, config).URL, "--requirements", suite.revision)

				if r.err != nil {
					t.Errorf("the suite ended with %v", r.err)
				}
				for _, scenario := range append(scenarios, suite.extras...) {
					t.Run(scenario, func(t *testing.T) { verify(t, r.checks(t, "server-"+scenario)) })
				}
			})
		}
	}
}

// fixtureURL starts the fixture on HTTP. It cannot tell which port it was given, so one is found for it.
func fixtureURL(t *testing.T, stateless bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	cmd := exec.Command(testenv.GoSDKServer(t), "-http", address, fmt.Sprint("-stateless=", stateless))
	testenv.Launch(t, cmd).Await(t, "listen", func() bool {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return "http://" + address + "/mcp"
}
