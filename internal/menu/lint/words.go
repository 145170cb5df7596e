package lint

import (
	"slices"
	"strings"
	"unicode"
)

// words splits prose or an identifier into lower-case words. A Han character counts as one.
func words(text string) []string {
	var all []string
	start, last := -1, ' '
	for i, c := range text + " " {
		inWord := unicode.IsLetter(c) || unicode.IsDigit(c)
		if start >= 0 && (!inWord || unicode.IsUpper(c) && unicode.IsLower(last) || isHan(c) || isHan(last)) {
			all, start = append(all, strings.ToLower(text[start:i])), -1
		}
		if inWord && start < 0 {
			start = i
		}
		last = c
	}
	return all
}

func isHan(c rune) bool { return c > unicode.MaxLatin1 && unicode.Is(unicode.Han, c) }

// inList reports whether word is in a list that has a space on both sides of each entry.
func inList(word, list string) bool { return strings.Contains(list, " "+word+" ") }

// An effect is what a verb says that a tool does.
type effect int

const (
	unknown effect = iota
	reads
	acts // may change something
	writes
)

const (
	readVerbs  = " get list read search find fetch retrieve describe show view lookup inspect count explain query "
	readNouns  = " status history info details logs stats diff preview "
	writeVerbs = " create update delete remove write edit set add insert patch put append move rename merge push send upload install uninstall upgrade apply destroy purge kill terminate revoke reset restart modify save publish deploy overwrite erase truncate cancel replace "
	actVerbs   = " run exec execute post start stop close new open select clear drop pause resume undo rollback scale enable disable toggle archive restore approve reject assign submit download export import sync copy switch mark commit drain cordon uncordon generate manage complete "
)

func effectOf(word string) effect {
	switch {
	case inList(word, readVerbs):
		return reads
	case inList(word, writeVerbs):
		return writes
	case inList(word, actVerbs):
		return acts
	}
	return unknown
}

// nameEffect goes by a name's first verb, and is unsure where a later one disagrees.
func nameEffect(name []string) effect {
	first := unknown
	for i, word := range name {
		e := effectOf(word)
		joined := i > 0 && inList(name[i-1], " and or then ")
		switch {
		case first == unknown:
			first = e
		case first == reads && (e == writes || joined && e == acts), first == writes && e == reads && !joined:
			return acts
		}
	}
	if first == unknown && slices.ContainsFunc(name, func(word string) bool { return inList(word, readNouns) }) {
		return reads
	}
	return first
}

// proseEffect goes by the verb that opens a description: "Delete" or "Deletes".
func proseEffect(description string) effect {
	first, _, _ := strings.Cut(strings.ToLower(description), " ")
	return max(effectOf(first), effectOf(strings.TrimSuffix(first, "s")), effectOf(strings.TrimSuffix(first, "es")))
}
