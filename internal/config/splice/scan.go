package splice

import "strings"

// These move about in a layout's text, and never beyond its end.

func (l *layout) at(i int) byte {
	if i >= len(l.text) {
		return 0
	}
	return l.text[i]
}

func (l *layout) skipUntil(i int, stops string) int {
	i = min(i, len(l.text))
	if n := strings.IndexAny(l.text[i:], stops); n >= 0 {
		return i + n
	}
	return len(l.text)
}

func (l *layout) skipAll(i int, set string) int {
	return len(l.text) - len(strings.TrimLeft(l.text[min(i, len(l.text)):], set))
}

func (l *layout) lineStart(i int) int { return strings.LastIndexByte(l.text[:i], '\n') + 1 }

func (l *layout) lineEnd(i int) int { return l.skipUntil(i, "\n") }

// indent returns the space at the start of i's line.
func (l *layout) indent(i int) string {
	start := l.lineStart(i)
	return l.text[start:l.skipAll(start, " \t")]
}

func (l *layout) startsLine(i int) bool { return l.lineStart(i)+len(l.indent(i)) == i }

// endsLine reports whether only comments follow i on its line.
func (l *layout) endsLine(i int) bool {
	end := l.lineEnd(i)
	rest := l.text[i:end]
	return l.skipBlank(i) >= end && (!l.json || strings.LastIndex(rest, "/*") <= strings.LastIndex(rest, "*/"))
}

// skipBlank passes over space and comments.
func (l *layout) skipBlank(i int) int {
	for {
		i = l.skipAll(i, " \t\n")
		switch rest := l.text[i:]; {
		case !l.json && strings.HasPrefix(rest, "#"), l.json && strings.HasPrefix(rest, "//"):
			i = l.lineEnd(i)
		case l.json && strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			i = len(l.text) - len(after)
		default:
			return i
		}
	}
}

func (l *layout) skipQuoted(i int) int {
	quote := l.at(i)
	for i++; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case quote == '"' && c == '\\', quote == '\'' && c == quote && l.at(i+1) == quote:
			i++
		case c == quote:
			return i + 1
		}
	}
	return len(l.text)
}

// skipWords passes over an unquoted scalar, whose text differs from its value only in space.
func (l *layout) skipWords(i int, value string) int {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == '\t' || isYAMLBreak(r) }) {
		i = min(l.skipAll(i, " \t\n\u0085\u2028\u2029")+len(word), len(l.text))
	}
	return i
}

// splice returns the text with a part replaced. Where to is not beyond from, it only inserts.
func (l *layout) splice(from, to int, with string) string {
	return l.text[:from] + with + l.text[max(from, to):]
}

// cutLines returns the text without the lines that from and to are on.
func (l *layout) cutLines(from, to int) string {
	from, to = l.lineStart(from), l.lineEnd(to)
	for l.wide && l.at(to+1) == '\n' {
		to++
	}
	if to < len(l.text) || l.wide {
		return l.splice(from, min(to+1, len(l.text)), "")
	}
	return l.text[:max(from-1, 0)]
}
