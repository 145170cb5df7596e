package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// driverArgument makes this test binary the command that the suite runs for a
// client scenario: BINARY drive MAITRE REVISION URL.
const driverArgument = "drive"

func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != driverArgument {
		os.Exit(m.Run())
	}
	if err := drive(context.Background(), os.Args[2], os.Args[3], os.Args[4]); err != nil {
		fmt.Fprintln(os.Stderr, "driver:", err)
		os.Exit(1)
	}
}

// drive starts maitre on stdio with the suite's server as its only one, and does
// through it what the scenario expects. Only maitre talks to that server.
func drive(ctx context.Context, maitre, revision, url string) error {
	config := filepath.Join(os.Getenv("HOME"), "maitre.yaml") // a new home for each scenario
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	oauth, err := oauthFor(scenario)
	if err != nil {
		return err
	}
	if err := os.WriteFile(config, fmt.Appendf(nil, "list_wait: 20s\nservers:\n  suite: {prefix: \"\", url: %q, oauth: %s}\n", url, oauth), 0o600); err != nil {
		return err
	}
	cmd := exec.Command(maitre, "serve", "--config", config)
	cmd.Stderr = os.Stderr
	session, err := newClient(scenario).Connect(ctx, &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		return err
	}
	defer session.Close()
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	if strings.HasPrefix(scenario, "auth/") {
		return callLoggingIn(ctx, session, maitre, config)
	}
	calls, err := callsFor(scenario, listed.Tools)
	if err != nil {
		return err
	}
	for _, call := range calls {
		result, err := session.CallTool(ctx, &call)
		if err != nil {
			return fmt.Errorf("call %s: %w", call.Name, err)
		} else if result.IsError {
			return fmt.Errorf("call %s: %s", call.Name, compact(result))
		}
	}
	if scenario == "http-standard-headers" {
		return errors.Join(readFirstResource(ctx, session), getFirstPrompt(ctx, session))
	}
	return nil
}

//nolint:staticcheck // The SDK marks sampling as deprecated, but the suite checks how it is declared.
func newClient(scenario string) *mcp.Client {
	answer := map[string]any{} // the SDK fills in the schema's defaults
	if scenario == "sep-2322-client-request-state" {
		answer["confirmed"] = true
	}
	return mcp.NewClient(&mcp.Implementation{Name: "conformance-driver", Version: "1.0.0"}, &mcp.ClientOptions{
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return nil, errors.New("no scenario asks for sampling")
		},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: answer}, nil
		},
	})
}

func callsFor(scenario string, tools []*mcp.Tool) ([]mcp.CallToolParams, error) {
	none := map[string]any{}
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	switch scenario {
	case "initialize", "request-metadata", "json-schema-ref-no-deref":
		return nil, nil
	case "tools_call":
		return each(map[string]any{"a": 5, "b": 3}, "add_numbers"), nil
	case "elicitation-sep1034-client-defaults":
		return each(none, "test_client_elicitation_defaults"), nil
	case "sse-retry":
		return each(none, "test_reconnection"), nil
	case "sep-2322-client-request-state":
		return each(none, "test_mrtr_echo_state", "test_mrtr_no_state", "test_mrtr_unrelated", "test_mrtr_no_result_type"), nil
	case "http-standard-headers":
		return each(none, names...), nil
	case "http-invalid-tool-headers":
		return each(map[string]any{"region": "us-west1"}, names...), nil
	case "http-custom-headers":
		var given struct{ ToolCalls []mcp.CallToolParams }
		err := json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
		return given.ToolCalls, err
	case "json-schema-2020-12-preservation":
		i := slices.Index(names, "json_schema_2020_12_tool")
		if i < 0 {
			return nil, fmt.Errorf("json_schema_2020_12_tool is not among %v", names)
		}
		return each(map[string]any{"schema": tools[i].InputSchema}, "json_schema_echo"), nil
	}
	return nil, fmt.Errorf("no steps for scenario %q", scenario)
}

func each(arguments map[string]any, tools ...string) (calls []mcp.CallToolParams) {
	for _, name := range tools {
		calls = append(calls, mcp.CallToolParams{Name: name, Arguments: arguments})
	}
	return calls
}

func readFirstResource(ctx context.Context, session *mcp.ClientSession) error {
	listed, err := session.ListResources(ctx, nil)
	if err != nil || len(listed.Resources) == 0 {
		return errors.Join(errors.New("no resource is listed"), err)
	}
	_, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: listed.Resources[0].URI})
	return err
}

func getFirstPrompt(ctx context.Context, session *mcp.ClientSession) error {
	listed, err := session.ListPrompts(ctx, nil)
	if err != nil || len(listed.Prompts) == 0 {
		return errors.Join(errors.New("no prompt is listed"), err)
	}
	_, err = session.GetPrompt(ctx, &mcp.GetPromptParams{Name: listed.Prompts[0].Name})
	return err
}
