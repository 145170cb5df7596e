package search

import (
	"cmp"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// The fields of a tool.
const (
	nameField = iota
	descriptionField
	examplesField
	parametersField
	placeField // its server and its groups
	fieldCount
)

// fieldWeights: a name says most about a tool, and what it shares with others least.
var fieldWeights = [fieldCount]float64{nameField: 2, descriptionField: 1, examplesField: 1, parametersField: 0.5, placeField: 0.5}

const (
	maxField    = 8192 // bytes
	schemaDepth = 8
)

// A document is a tool's text by field. It comes from the definition that clients
// see, so no search can tell of a hidden parameter or a replaced description.
type document [fieldCount]string

func newDocument(tool *menu.Tool, place string) (d document) {
	definition := tool.Definition.Object()
	title := cmp.Or(definition.Get("title").Text(), definition.Get("annotations").Get("title").Text())
	var parameters strings.Builder
	describeSchema(&parameters, definition.Get("inputSchema"), schemaDepth)
	d[nameField] = tool.Name
	d[descriptionField] = strings.TrimSpace(title + "\n" + definition.Get("description").Text())
	d[examplesField] = strings.Join(tool.Examples, "\n")
	d[parametersField] = parameters.String()
	d[placeField] = tool.Server + "\n" + place
	for i := range d {
		d[i] = cut(d[i], maxField)
	}
	return d
}

// describeSchema writes the names, descriptions and choices in a schema, a line each.
func describeSchema(out *strings.Builder, schema wire.Value, depth int) {
	if depth == 0 {
		return
	}
	line := func(text wire.Value) {
		if text.IsString() && out.Len() < maxField {
			out.WriteString(text.Text())
			out.WriteByte('\n')
		}
	}
	for member := range schema.Members() {
		switch member.Key.Text() {
		case "description", "const":
			line(member.Value)
		case "enum":
			for _, choice := range member.Value.Items() {
				line(choice)
			}
		case "properties", "$defs", "definitions":
			for property := range member.Value.Members() {
				line(property.Key)
				describeSchema(out, property.Value, depth-1)
			}
		case "items":
			describeSchema(out, member.Value, depth-1)
		case "anyOf", "oneOf", "allOf":
			for _, branch := range member.Value.Items() {
				describeSchema(out, branch, depth-1)
			}
		}
	}
}

// describePlaces gives each group's path the names and descriptions on the way down to it.
func describePlaces(places map[string]string, groups []*menu.Group, above string) {
	for _, g := range groups {
		places[g.Path] = g.Name + "\n" + g.Description + "\n" + above
		describePlaces(places, g.Groups, places[g.Path])
	}
}
