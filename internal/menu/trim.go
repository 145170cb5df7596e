package menu

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// A trim makes a tool's results smaller.
type trim struct {
	selection
	maxText   int
	textField string // see textFieldOf
}

// A selection picks fields by dotted paths. A nil keep keeps all that is not dropped.
type selection struct{ keep, drop []string }

func (s selection) isEverything() bool { return s.keep == nil && s.drop == nil }

// under returns the selection inside a field, and whether the field stays. A key may itself hold dots.
func (s selection) under(key string) (inner selection, stays bool) {
	if slices.Contains(s.drop, key) {
		return inner, false
	}
	inner.drop = pathsUnder(s.drop, key)
	if s.keep == nil || slices.Contains(s.keep, key) {
		return inner, true
	}
	inner.keep = pathsUnder(s.keep, key)
	return inner, inner.keep != nil
}

func pathsUnder(paths []string, key string) (rests []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, key); ok && strings.HasPrefix(rest, ".") {
			rests = append(rests, rest[1:])
		}
	}
	return rests
}

func (s selection) apply(v wire.Value) wire.Value {
	switch {
	case s.isEverything():
		return v
	case v.IsArray():
		return v.MapItems(s.apply)
	}
	return v.MapMembers(func(key string, value wire.Value) wire.Value {
		if inner, stays := s.under(key); stays {
			return inner.apply(value)
		}
		return nil
	})
}

func (t *trim) result(result wire.Value) wire.Value {
	structured, failed := result.Get("structuredContent"), result.Get("isError").IsTrue()
	if t.textField == "" {
		result = result.Update("structuredContent", t.apply)
	}
	if failed {
		return result
	}
	if t.textField != "" && structured.Get(t.textField).IsString() {
		result = result.With("structuredContent", structured.Update(t.textField, func(text wire.Value) wire.Value {
			var parts []string
			for _, block := range t.content(wire.Array(wire.TextBlock(text.Text())), structured).Items() {
				parts = append(parts, block.Get("text").Text())
			}
			if smaller := strings.Join(parts, "\n"); smaller != text.Text() {
				return wire.String(smaller)
			}
			return text
		}))
	}
	return result.Update("content", func(content wire.Value) wire.Value { return t.content(content, structured) })
}

func (t *trim) content(content, structured wire.Value) wire.Value {
	if !t.isEverything() {
		content = content.MapItems(func(block wire.Value) wire.Value { return t.inBlock(block, structured) })
	}
	return cutText(content, t.maxText)
}

func (s selection) inBlock(block, structured wire.Value) wire.Value {
	if !block.Get("type").Is("text") {
		return block
	}
	return block.Update("text", func(text wire.Value) wire.Value {
		if parsed, err := wire.Validate([]byte(text.Text())); err == nil {
			if selected := s.inText(parsed, structured); !bytes.Equal(selected, parsed) {
				return wire.String(string(selected.Compact()))
			}
		}
		return text
	})
}

// inText allows for servers that wrap a structured result in one field, but not its text.
func (s selection) inText(parsed, structured wire.Value) wire.Value {
	object := structured.Object()
	if len(object) != 1 {
		return s.apply(parsed)
	}
	key, wrapped := object[0].Key.Text(), object[0].Value
	bare := wrapped.IsArray() && parsed.IsArray() || bytes.Equal(wrapped.Compact(), parsed.Compact())
	if !bare && (key != "result" || parsed.Get(key) != nil) {
		return s.apply(parsed)
	}
	if bare && slices.Contains(s.drop, key) {
		return wire.EmptyObject
	}
	inner, stays := s.under(key)
	if stays && inner.keep == nil {
		s.keep = nil
	}
	return selection{append(slices.Clip(s.keep), inner.keep...), append(slices.Clip(s.drop), inner.drop...)}.apply(parsed)
}

// cutText leaves limit characters in all text blocks together, and adds a notice.
func cutText(content wire.Value, limit int) wire.Value {
	if limit <= 0 || len(content) <= limit {
		return content
	}
	total := 0
	kept := content.MapItems(func(block wire.Value) wire.Value {
		if !block.Get("type").Is("text") {
			return block
		}
		text, room := block.Get("text").Text(), max(0, limit-total)
		head, length := firstCharacters(text, room)
		switch total += length; {
		case length <= room:
			return block
		case room == 0:
			return nil
		}
		return block.With("text", wire.String(head))
	})
	if total <= limit {
		return content
	}
	notice := fmt.Sprintf("[maitre cut the last %d of this result's %d characters. Narrow the request to see the rest.]", total-limit, total)
	return wire.Array(append(kept.Items(), wire.TextBlock(notice))...)
}

// firstCharacters returns up to n characters of text, and how many it has in all.
func firstCharacters(text string, n int) (head string, length int) {
	head = text
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			continue
		}
		if length == n {
			head = text[:i]
		}
		length++
	}
	return head, length
}
