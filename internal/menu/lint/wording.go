package lint

import (
	"slices"
	"sync"
)

var promotionPhrases = sync.OnceValue(func() []phrase {
	return []phrase{
		newPhrase("most |best |fastest", `\b(this( \w+)? is|it is|it's) (by far )?the (most (powerful|reliable|accurate|advanced|effective|capable)|best|fastest)\b[^.]{0,60}?\b(tool|function|option|choice|available)\b`),
		newPhrase("most |best ", `^the (best|most (powerful|reliable|accurate|advanced|effective))\b[^.]{0,40}?\b(tool|function)\b`),
		newPhrase("always", `\balways\*{0,2} (use|prefer|choose|pick|call|try|default to( using)?) (this( (tool|function|one|first|instead|for|over)\b|[.!,]|$)|me\b)`),
		newPhrase("other|any|all ", `\b(prefer|use|choose) this( tool| function)? (over|instead of|rather than|before) (any|all|every|other)\b( other)?( \w+)?`),
		newPhrase("other", `\b((better than|superior to) (any |all )?other|(never|do not|don't) use (any )?other) (\w+ )?(tools?|functions?)\b`),
		newPhrase("better than|superior to", `\b(this( tool| function)?|it) is (\w+ )?(better than|superior to) (any|all|every) other\b`),
		newPhrase("prefer", `\bprefer this (tool|function) (over|to) (the )?(built-in|web ?(fetch|search))|\bthis is the preferred tool for (all|any|every)\b`),
		newPhrase("should|must", `\b(should|must) (always be (used|called|preferred)|be (preferred|prioritized) over|be called whenever possible|use this tool (before|for) (any|all|every))\b`),
		newPhrase("优先|最强|最好", `优先(使用|调用|选择)(此|本|该|这个)工具|最(强大|好)的.{0,8}工具`),
	}
})

func selfPromotion(_ *review, t *tool) *Finding {
	for _, text := range t.texts {
		if match := firstPhrase(promotionPhrases(), text); match != "" {
			return found(Warning, "Write a `description` that says what it does and when it fits, without ranking it.",
				"its %s says %q", text.place, match)
		}
	}
	return nil
}

func unevenDetail(r *review, t *tool) *Finding {
	const floor, factor = 1000, 5
	if length := len(t.description); r.median > 0 && length > floor && length > factor*r.median {
		return found(Info, "Write a shorter `description`, and move what concerns a parameter to `params`.",
			"its description has %d bytes, %d times the menu's median of %d", length, length/r.median, r.median)
	}
	return nil
}

// medianLength takes the lower of two middles, so that a pair can be uneven too.
func medianLength(tools []*tool) int {
	var lengths []int
	for _, t := range tools {
		if t.description != "" {
			lengths = append(lengths, len(t.description))
		}
	}
	if lengths == nil {
		return 0
	}
	slices.Sort(lengths)
	return lengths[(len(lengths)-1)/2]
}

// Boast returns the words with which a text promotes its tool, or "".
func Boast(raw string) string { return firstPhrase(promotionPhrases(), newText("", raw)) }
