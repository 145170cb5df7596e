package chat

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Field is one thing that a server's form asks for.
type Field struct {
	Name        string     `json:"name"`
	Title       string     `json:"title"`
	Description string     `json:"description,omitempty"`
	Type        string     `json:"type"`
	Format      string     `json:"format,omitempty"`
	Required    bool       `json:"required"`
	Default     wire.Value `json:"default,omitempty"`
	Choices     []Choice   `json:"choices,omitempty"` // of a choice, or of each item of a list

	schema wire.Value
}

// A Choice is one of a field's possible values.
type Choice struct {
	Value wire.Value `json:"value"`
	Title string     `json:"title"`
}

func fieldsOf(schema wire.Value) (fields []Field) {
	for property := range schema.Get("properties").Members() {
		name, definition := property.Key.Text(), property.Value
		field := Field{
			Name: name, Title: cmp.Or(definition.Get("title").Text(), name), Description: definition.Get("description").Text(),
			Type: definition.Get("type").Text(), Format: definition.Get("format").Text(), Default: definition.Get("default"), Choices: choicesOf(definition), schema: definition,
			Required: slices.ContainsFunc(schema.Get("required").Items(), func(v wire.Value) bool { return v.Is(name) }),
		}
		if field.Type == "array" {
			field.Choices = choicesOf(definition.Get("items"))
		}
		fields = append(fields, field)
	}
	return fields
}

func choicesOf(schema wire.Value) (choices []Choice) {
	titles := schema.Get("enumNames").Items()
	for i, value := range schema.Get("enum").Items() {
		choice := Choice{value, cmp.Or(value.Text(), string(value))}
		if i < len(titles) {
			choice.Title = titles[i].Text()
		}
		choices = append(choices, choice)
	}
	for _, branch := range append(schema.Get("oneOf").Items(), schema.Get("anyOf").Items()...) {
		if value := branch.Get("const"); value != nil {
			choices = append(choices, Choice{value, cmp.Or(branch.Get("title").Text(), value.Text(), string(value))})
		}
	}
	return choices
}

// Read makes a value of what was typed: a choice by its number or name, and a
// list with commas between. No text gives the default, or nil.
func (f Field) Read(text string) (wire.Value, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		switch {
		case f.Default.IsSet(): // null is no value that an answer may hold
			return f.Default, nil
		case f.Required:
			return nil, errors.New("this one is required")
		}
		return nil, nil
	}
	value, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	return value, f.check(value)
}

func (f Field) parse(text string) (wire.Value, error) {
	switch f.Type {
	case "array":
		var items []wire.Value
		for word := range strings.SplitSeq(text, ",") {
			item, err := f.choose(strings.TrimSpace(word))
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return wire.Array(items...), nil
	case "boolean":
		if slices.Contains([]string{"y", "yes", "true"}, strings.ToLower(text)) {
			return wire.True, nil
		} else if slices.Contains([]string{"n", "no", "false"}, strings.ToLower(text)) {
			return wire.False, nil
		}
		return nil, errors.New("answer yes or no")
	case "number", "integer":
		if value, err := wire.Validate([]byte(text)); err == nil && value.IsNumber() {
			return value, nil
		}
		return nil, errors.New("write a number, such as 42")
	}
	return f.choose(text)
}

func (f Field) choose(text string) (wire.Value, error) {
	if f.Choices == nil {
		return wire.String(text), nil
	}
	for _, choice := range f.Choices {
		if choice.Value.Is(text) || strings.EqualFold(choice.Title, text) {
			return choice.Value, nil
		}
	}
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(f.Choices) {
		return f.Choices[n-1].Value, nil
	}
	return nil, fmt.Errorf("%q is not a choice; give a number from 1 to %d", text, len(f.Choices))
}

func (f Field) check(value wire.Value) error {
	schema := wire.Value(`{"type":"object"}`).WithPath([]string{"properties", f.Name}, f.schema)
	if menu.NewChecker(schema).Check(wire.EmptyObject.With(f.Name, value)) != nil {
		return errors.New("give " + f.requirements())
	}
	return checkFormat(f.Format, value.Text())
}

// requirements says what the field takes, since the validator's words are for programmers.
func (f Field) requirements() string {
	kind := map[string]string{"integer": "a whole number", "number": "a number", "string": "text", "boolean": "yes or no", "array": "a list"}[f.Type]
	if f.Choices != nil && f.Type != "array" {
		kind = "one of the choices"
	}
	words := []string{cmp.Or(kind, "another value")}
	for _, limit := range [][2]string{
		{"minimum", "at least %s"}, {"maximum", "at most %s"}, {"minLength", "at least %s characters"}, {"maxLength", "at most %s characters"},
		{"minItems", "at least %s of the choices"}, {"maxItems", "at most %s of the choices"}, {"pattern", "matching %s"},
	} {
		if value := f.schema.Get(limit[0]); value.IsSet() {
			words = append(words, fmt.Sprintf(limit[1], []byte(value)))
		}
	}
	return strings.Join(words, ", ")
}

// checkFormat knows the four formats that a form may name, which the validator ignores
// (MCP 2025-11-25, Elicitation, "Requested Schema").
func checkFormat(format, text string) error {
	var err error
	example := ""
	switch format {
	case "email":
		example = "an address such as ada@example.com"
		if address, bad := mail.ParseAddress(text); bad != nil || address.Address != text {
			err = strconv.ErrSyntax
		}
	case "uri":
		example = "a URI such as https://example.com"
		if uri, bad := url.Parse(text); bad != nil || !uri.IsAbs() {
			err = strconv.ErrSyntax
		}
	case "date":
		example = "a date such as 2026-12-31"
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		example = "a time such as 2026-12-31T18:00:00Z"
		_, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return errors.New("write " + example)
	}
	return nil
}

func checkForm(fields []Field, content wire.Value) error {
	if content.IsSet() && !content.IsObject() {
		return errors.New("content must be an object")
	}
	for _, field := range fields {
		value := content.Get(field.Name)
		if value == nil && field.Required {
			return fmt.Errorf("%s is required", field.Title)
		}
		if value == nil {
			continue
		}
		if err := field.check(value); err != nil {
			return fmt.Errorf("%s: %w", field.Title, err)
		}
	}
	return nil
}
