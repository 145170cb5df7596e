package profiles

import (
	"slices"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
)

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse("maitre.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestTheProfileFlagLeavesOneProfile(t *testing.T) {
	cfg := parse(t, "profiles: {a: {}, b: {}}")
	all := &Set{Config: func() *config.Config { return cfg }}
	if !slices.Equal(all.Names(), []string{"a", "b"}) || all.Resolve("") != "" || all.Check("b") != nil || all.Check("c") == nil {
		t.Errorf("without the flag: %v, %q, %v, %v", all.Names(), all.Resolve(""), all.Check("b"), all.Check("c"))
	}
	one := &Set{Config: all.Config, Only: "a"}
	if len(one.Names()) > 0 || one.Resolve("") != "a" || one.Check("") != nil || one.Check("b") == nil {
		t.Errorf("with the flag: %v, %q, %v, %v", one.Names(), one.Resolve(""), one.Check(""), one.Check("b"))
	}
}
