package llm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
)

func TestTheConfigNamesExactlyTheAPIsInTheTable(t *testing.T) {
	field, _ := reflect.TypeFor[config.Model]().FieldByName("API")
	inConfig := slices.Sorted(strings.SplitSeq(field.Tag.Get("enum"), ","))
	if inTable := slices.Sorted(maps.Keys(apis)); !slices.Equal(inConfig, inTable) {
		t.Errorf("config.Model.API allows %q, but the table apis has %q", inConfig, inTable)
	}
}
