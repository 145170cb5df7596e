package gateway_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// BenchmarkEditReachesClient times a save of the config until a stdio client has been told and has listed the new text.
func BenchmarkEditReachesClient(b *testing.B) {
	text := func(edit int) string {
		return fmt.Sprintf("servers: {s: {command: %q, args: [demo-server], tools: {list_tasks: {description: edit-%d.}}}}\n", testenv.Maitre(b), edit)
	}
	config := testenv.WriteFile(b, "maitre.yaml", text(0))
	cmd := exec.Command(testenv.Maitre(b), "serve", "--config", config)
	cmd.Env = testenv.Env(b)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	testenv.Launch(b, cmd)
	c := rawclient.Stdio(stdin, stdout, rawclient.Options{Revision: legacy})
	c.Open()
	c.Request("tools/list", "")

	var worst time.Duration
	for edit := 1; b.Loop(); edit++ {
		told, saved := len(c.Received(toolsChanged)), time.Now()
		if err := os.WriteFile(config, []byte(text(edit)), 0o600); err != nil {
			b.Fatal(err)
		}
		for len(c.Received(toolsChanged)) == told && time.Since(saved) < rawclient.Patience {
			time.Sleep(time.Millisecond)
		}
		if list := c.Request("tools/list", ""); !list.Result.Contains(fmt.Sprintf("edit-%d.", edit)) {
			b.Fatalf("after edit %d the client lists %s", edit, list)
		}
		worst = max(worst, time.Since(saved))
	}
	b.ReportMetric(float64(worst.Milliseconds()), "worst-ms")
}
