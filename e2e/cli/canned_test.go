package cli_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
)

// cannedServer is "canned FILE": a stdio server for answers that no SDK would
// send as they are. Each line of FILE is a method or a tool's name, a space, and
// the reply's "result" or "error" member. The tool "mirror" returns its request.
func cannedServer() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	answers := map[string]string{
		"initialize": `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"canned","version":"1"}}`,
	}
	for line := range strings.Lines(string(data)) {
		key, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		answers[key] = answer
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		key := request.Method
		if key == "tools/call" {
			key = request.Params.Name
		}
		answers["mirror"] = `"result":{"content":[],"structuredContent":` + lines.Text() + `}`
		answer, ok := answers[key]
		if !ok {
			answer = `"error":{"code":-32601,"message":"method not found"}`
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
	}
}
