package chat

import (
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func TestAModelIsNotToldThatAWidgetsToolExists(t *testing.T) {
	cfg, err := config.Parse("maitre.yaml", []byte("servers: {s: {command: s}}"))
	if err != nil {
		t.Fatal(err)
	}
	catalog := &menu.Catalog{Server: "s"}
	catalog.Entries[wire.Tools] = []wire.Value{wire.Value(`{"name":"poll","inputSchema":{"type":"object"},"_meta":{"ui":{"visibility":["app"]}}}`)}
	offered := menu.Build([]*menu.Catalog{catalog}, cfg, menu.View{})
	for _, problem := range []string{"", "it was not parsed"} {
		err := checkCall(offered, llm.Call{Name: "s-poll", Problem: problem})
		if offered.Tool("s-poll") == nil || err == nil || err.Error() != `there is no tool "s-poll"` {
			t.Errorf("got %v", err)
		}
	}
}
