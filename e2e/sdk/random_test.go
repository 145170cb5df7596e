package sdk

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// randomCatalog has schemas that refer to one another in every way.
func randomCatalog(seed uint64, tools int) string {
	g := schemas{rand.New(rand.NewPCG(seed, 0))}
	var entries []string
	for i := range tools {
		entries = append(entries, fmt.Sprintf(`{"name":"t%d","inputSchema":%s,"outputSchema":%s}`, i, g.root(), g.root()))
	}
	return `{"tools":[` + strings.Join(entries, ",") + `]}`
}

type schemas struct{ *rand.Rand }

func (g schemas) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g schemas) root() string {
	branches := g.pick("", "", "", `,"anyOf":[`+g.any(1)+`,{`+g.properties(1)+`}]`)
	return fmt.Sprintf(`{"type":"object",%s%s,"$defs":{"a":%s,"A":%s,"Promise":%s}}`, g.properties(2), branches, g.any(2), g.any(2), g.any(2))
}

func (g schemas) properties(depth int) string {
	return fmt.Sprintf(`"properties":{%q:%s,%q:%s},"required":[%q]%s`,
		g.pick("id", "list", "a b", "None"), g.any(depth), g.pick("in", "a", "Any", "toString"), g.any(depth), g.pick("id", "a", "in"),
		g.pick("", "", `,"additionalProperties":true`))
}

func (g schemas) any(depth int) string {
	if depth == 0 {
		return g.pick(`{}`, `true`, `{"type":"string"}`, `{"type":["integer","null"]}`, `{"type":"null"}`, `{"enum":["x",1,false]}`, `{"type":"array"}`,
			`{"$ref":"#"}`, `{"$ref":"#/$defs/a"}`, `{"$ref":"#/$defs/A"}`, `{"$ref":"#/$defs/Promise","nullable":true}`)
	}
	switch depth--; g.IntN(6) {
	case 0:
		return `{"type":"array","items":` + g.any(depth) + `}`
	case 1:
		return `{"prefixItems":[` + g.any(depth) + `,` + g.any(depth) + `],"minItems":2,"maxItems":2}`
	case 2:
		return `{"additionalProperties":` + g.any(depth) + `}`
	case 3:
		return `{"` + g.pick("anyOf", "oneOf", "allOf") + `":[` + g.any(depth) + `,` + g.any(depth) + `]}`
	case 4:
		return `{` + g.properties(depth) + `}`
	}
	return g.any(0)
}
