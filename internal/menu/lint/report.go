package lint

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// JSON encodes findings as {"findings": […]}.
func JSON(findings []Finding) wire.Value {
	items := make([]wire.Value, len(findings))
	for i, f := range findings {
		fix := make([]wire.Value, len(f.Fix))
		for j, edit := range f.Fix {
			fix[j] = wire.EmptyObject.With("path", wire.Strings(edit.Path)).With("value", edit.Value)
		}
		items[i] = object("rule", f.Rule, "severity", string(f.Severity), "tool", f.Tool, "message", f.Message,
			"server", f.Server, "why", f.Why, "advice", f.Advice, "key", f.Key, "file", f.At.File).
			With("line", wire.Int(int64(max(f.At.Line, 1)))).With("fix", wire.Array(fix...))
	}
	return wire.EmptyObject.With("findings", wire.Array(items...))
}

// SARIF encodes findings as a SARIF 2.1.0 log. Files under dir get relative
// addresses, which code scanning needs. Complete is false if a server was down.
func SARIF(findings []Finding, version, dir string, complete bool) wire.Value {
	rules := Rules()
	var described, results []wire.Value
	for _, rule := range rules {
		described = append(described, object("id", rule.Name).
			With("shortDescription", object("text", rule.Summary)).
			With("fullDescription", object("text", rule.Why)).
			With("help", object("text", rule.Summary+". "+rule.Why)))
	}
	for _, f := range findings {
		index := slices.IndexFunc(rules, func(r Rule) bool { return r.Name == f.Rule })
		subject := cmp.Or(f.Tool, "menu")
		// Brackets would let a server's text become a link, and braces are placeholders.
		message := strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(subject + ": " + f.Message + ". " + f.Advice)
		results = append(results, object("ruleId", f.Rule, "level", strings.Replace(string(f.Severity), "info", "note", 1)).
			With("ruleIndex", wire.Int(int64(index))).
			With("message", object("text", message)).
			With("locations", wire.Array(location(f, subject, dir))).
			With("partialFingerprints", object("ruleAndTool/v1", f.Rule+"/"+f.Tool)))
	}
	run := wire.EmptyObject.
		WithPath([]string{"tool", "driver"}, object("name", "maitre", "version", version).With("rules", wire.Array(described...))).
		With("invocations", wire.Array(wire.EmptyObject.With("executionSuccessful", wire.Bool(complete)))).
		With("results", wire.Array(results...))
	return object("$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0").With("runs", wire.Array(run))
}

func location(f Finding, subject, dir string) wire.Value {
	file := f.At.File
	if !filepath.IsAbs(file) { // a position names the file as the user did
		file = filepath.Join(dir, file)
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
	if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
		address = url.URL{Path: filepath.ToSlash(relative)}
	}
	physical := wire.EmptyObject.With("artifactLocation", object("uri", address.String())).
		WithPath([]string{"region", "startLine"}, wire.Int(int64(max(f.At.Line, 1))))
	return wire.EmptyObject.With("physicalLocation", physical).With("logicalLocations", wire.Array(object("name", subject)))
}

// object encodes keys and texts, given in turn.
func object(pairs ...string) wire.Value {
	var o wire.Object
	for pair := range slices.Chunk(pairs, 2) {
		o = o.Set(pair[0], wire.String(pair[1]))
	}
	return o.Encode()
}
