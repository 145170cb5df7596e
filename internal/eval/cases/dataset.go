package cases

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Row is a case that comes with its own tools.
type Row struct {
	Case
	Offered []wire.Value // as the data set has them; Definition makes one fit for a model
}

// ReadDataset loads the rows of a When2Call or BFCL file in which a call is right and several tools are offered.
func ReadDataset(path string) ([]Row, error) {
	var rows []Row
	var answers map[string][]string
	err := EachLine(path, func(line wire.Value, place string) (err error) {
		var row Row
		switch {
		case line.Get("correct_answer").IsString():
			row = when2Call(line)
		case line.Get("function").IsArray():
			if answers == nil {
				answers, err = bfclAnswers(path)
			}
			if _, answered := answers[line.Get("id").Text()]; !answered && err == nil {
				err = fmt.Errorf("the file in possible_answer has no row with the id %q; take both files from the same release of BFCL", line.Get("id").Text())
			}
			row = bfcl(line, answers)
		default:
			return errors.New("this is a row of neither When2Call nor BFCL; give your own cases with --cases")
		}
		if err != nil || len(row.Tools) == 0 || len(row.Offered) < 2 {
			return err
		}
		row.Place = place
		rows = append(rows, row)
		return row.check()
	})
	if err == nil && rows == nil {
		err = fmt.Errorf("%s has no row in which a call is right and several tools are offered", path)
	}
	return rows, err
}

func (r Row) check() error {
	names := map[string]bool{}
	for _, tool := range r.Offered {
		name := Definition(tool).Get("name").Text()
		if name == "" || names[name] {
			return errors.New("each of a row's tools needs a name of its own")
		}
		names[name] = true
	}
	if !slices.ContainsFunc(r.Tools, func(name string) bool { return names[name] }) {
		return fmt.Errorf("the right tool, %s, is not among the row's tools", r.Tools[0])
	}
	if r.Query == "" {
		return errors.New("the row has no question")
	}
	_, _, err := r.Conversation()
	return err
}

// when2Call reads a row, whose tools are JSON inside strings.
func when2Call(line wire.Value) Row {
	row := Row{Case: Case{Query: line.Get("question").Text()}}
	if line.Get("correct_answer").Is("tool_call") {
		right := cmp.Or(line.Get("target_tool").Unquoted().Get("name").Text(), line.Get("answers", "tool_call").Unquoted().Get("name").Text())
		row.Tools = []string{apiName(right)}
	}
	for _, tool := range line.Get("tools").Items() {
		row.Offered = append(row.Offered, tool.Unquoted())
	}
	return row
}

func bfcl(line wire.Value, answers map[string][]string) Row {
	row := Row{Case: Case{Tools: answers[line.Get("id").Text()]}, Offered: line.Get("function").Items()}
	if turns := line.Get("question").Items(); len(turns) > 0 {
		if messages := turns[0].Items(); len(messages) > 0 {
			last := len(messages) - 1
			row.Messages, row.Query = messages[:last], messages[last].Get("content").Text()
		}
	}
	return row
}

func bfclAnswers(questions string) (map[string][]string, error) {
	answers := map[string][]string{}
	path := filepath.Join(filepath.Dir(questions), "possible_answer", filepath.Base(questions))
	err := EachLine(path, func(line wire.Value, _ string) error {
		id := line.Get("id").Text()
		answers[id] = nil
		if !line.Get("ground_truth").IsArray() {
			return errors.New(`the row has no "ground_truth" list`)
		}
		for _, call := range line.Get("ground_truth").Items() {
			for member := range call.Members() {
				answers[id] = append(answers[id], apiName(member.Key.Text()))
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("BFCL keeps its answers in a second file: %w", err)
	}
	return answers, nil
}

// Definition turns a data set's tool into an MCP definition that the model APIs
// take. It changes only what they would refuse: dots in the name, and Python's types.
func Definition(tool wire.Value) wire.Value {
	if tool.Get("inputSchema").IsSet() {
		return tool
	}
	return wire.Object{}.Set("name", wire.String(apiName(tool.Get("name").Text()))).
		Set("description", tool.Get("description")).Set("inputSchema", jsonSchema(tool.Get("parameters"))).Encode()
}

func apiName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

func jsonSchema(schema wire.Value) wire.Value {
	if !schema.IsObject() {
		return schema
	}
	switch schema.Get("type").Text() {
	case "dict":
		schema = schema.With("type", wire.String("object"))
	case "float":
		schema = schema.With("type", wire.String("number"))
	case "tuple":
		schema = schema.With("type", wire.String("array"))
	case "any":
		schema = schema.Without("type")
	}
	if schema.Get("type").Is("array") && !schema.Get("items").IsSet() {
		schema = schema.With("items", wire.EmptyObject)
	}
	return schema.Update("items", jsonSchema).Update("properties", func(properties wire.Value) wire.Value {
		return properties.MapMembers(func(_ string, property wire.Value) wire.Value { return jsonSchema(property) })
	})
}
