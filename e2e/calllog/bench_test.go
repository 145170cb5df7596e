package calllog_test

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
)

func TestMain(m *testing.M) {
	fixture.Main()
	m.Run()
}

// BenchmarkCall compares what a call costs with the log on and off. Its measure is the
// processor time of the serve process, so the writer counts, and so do start-up and the stdio server.
func BenchmarkCall(b *testing.B) {
	for _, enabled := range []string{"false", "true"} {
		b.Run("log="+enabled, func(b *testing.B) {
			u := newUser(b, legacy)
			u.server.Define(`{"name":"say","inputSchema":{"type":"object","properties":{"message":{"type":"string"},"count":{"type":"integer"}}}}`, fixture.Echo)
			command := u.server.Command(b)
			args, _ := json.Marshal(command[1:])
			const config = "log: {enabled: %s}\nservers:\n  s: {prefix: '', command: %q, args: %s, env: {TOKEN: a-secret-to-look-for}}\n"
			u.must(os.WriteFile(u.config, fmt.Appendf(nil, config, enabled, command[0], args), 0o600))
			s := u.serve(legacy)
			var made atomic.Int64
			var group sync.WaitGroup
			b.ResetTimer()
			for range 8 {
				group.Go(func() {
					for made.Add(1) <= int64(b.N) {
						if reply := s.CallTool("say", `{"message":"hello","count":3}`); reply.Error != "" {
							b.Error(reply)
							return
						}
					}
				})
			}
			group.Wait()
			s.stop()
			used := s.cmd.ProcessState.UserTime() + s.cmd.ProcessState.SystemTime()
			b.ReportMetric(float64(used.Microseconds())/float64(b.N), "cpu-µs/call")
		})
	}
}
