package conformance

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// oauthFor returns the server's oauth key: what the scenario gives a client beforehand.
func oauthFor(scenario string) ([]byte, error) {
	var given map[string]any
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return nil, err
		}
	}
	oauth := map[string]any{}
	for _, key := range []string{"client_id", "client_secret"} {
		if value, ok := given[key]; ok {
			oauth[key] = value
		}
	}
	if scenario == "auth/basic-cimd" {
		oauth["client_metadata_url"] = "https://conformance-test.local/client-metadata.json"
	}
	if strings.HasPrefix(scenario, "auth/client-credentials") {
		oauth["grant"] = "client_credentials"
	}
	if key, ok := given["private_key_pem"].(string); ok {
		oauth["private_key_file"] = "key.pem"
		return compact(oauth), os.WriteFile(filepath.Join(os.Getenv("HOME"), "key.pem"), []byte(key), 0o600)
	}
	return compact(oauth), nil
}

// callLoggingIn is a user who runs maitre login whenever a call says so. It is maitre that must stop saying so.
func callLoggingIn(ctx context.Context, session *mcp.ClientSession, maitre, config string) error {
	for range 10 {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "test-tool", Arguments: map[string]any{}})
		if err != nil || !result.IsError {
			return err
		}
		if text := string(compact(result)); !strings.Contains(text, "maitre login suite") {
			return errors.New(text)
		}
		if err := logIn(ctx, maitre, config); err != nil {
			return err
		}
	}
	return errors.New("maitre asks for logins without end")
}

// logIn is the browser too. The suite's providers consent at once, and redirect to maitre.
func logIn(ctx context.Context, maitre, config string) error {
	cmd := exec.CommandContext(ctx, maitre, "login", "suite", "--no-browser", "--config", config)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if lines := bufio.NewScanner(stdout); lines.Scan() {
		response, err := http.Get(lines.Text())
		if err != nil {
			return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
		}
		_ = response.Body.Close()
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("maitre login: %w", err)
	}
	return nil
}
