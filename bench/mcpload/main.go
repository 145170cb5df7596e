// Command mcpload measures MCP gateways. It holds a fast MCP server to put
// behind a gateway, do-nothing gateways to compare it with, and a load
// client that checks every reply.
package main

import (
	"errors"
	"fmt"
	"os"
)

const usage = `usage:
  mcpload upstream [flags]                 serve MCP on stdio or HTTP
  mcpload relay [-http ADDR] -- CMD...     front CMD while doing as little as possible
  mcpload relay -http ADDR -url URL        the same for a server over HTTP
  mcpload run [flags] [-url URL] [-- CMD...]   load a gateway and print one JSON line

Add -h to a subcommand for its flags.`

func main() {
	commands := map[string]func(args []string) error{
		"upstream": upstreamCommand,
		"relay":    relayCommand,
		"run":      runCommand,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if err := commands[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "mcpload:", err)
		if errors.Is(err, errNeverReady) {
			os.Exit(3)
		}
		os.Exit(1)
	}
}
