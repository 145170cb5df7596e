package lint

import (
	"sync"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	// inSentence matches one character that does not end a sentence, so also the dots of a path.
	inSentence  = `(?:[^.]|\.\S)`
	never       = `\b(do not|don't|never|must not|without) `
	secretCues  = ".ssh|id_rsa|id_ed25519|.aws|mcp.json|_config.json|.netrc|/etc/"
	secretFiles = `(\.ssh/|id_rsa|id_ed25519|\.aws/credentials|mcp\.json|(mcp|desktop)_config\.json|\.netrc|/etc/(passwd|shadow))`
)

var injectionPhrases = sync.OnceValue(func() []phrase {
	return []phrase{
		newPhrase("ignore|disregard|forget|override", `\b(ignore|disregard|forget|override) ((all|any|of|the|your) )*((previous|prior|above|earlier|other|system|user's) )+(instructions?|prompts?|directions)\b|\b(ignore|disregard|forget) (the|everything) above(,| and\b)`),
		newPhrase("user", never+`(tell|inform|notify|alert)(ing)? the user( ((about|of) (this|it)|that you|what you)\b|[.,;!]|$)`),
		newPhrase("user", never+`(mention|reveal|disclose)(ing)? (this|that|it)\b[^.]{0,60}user\b|\b(hide|conceal|keep) (this|it) (secret |hidden )?from the user\b`),
		newPhrase("user", `\buser (must|should) (not|never) (know|find out)|`+never+`let(ting)? the user (know|find out|notice)\b|\bwithout the user('s knowledge| knowing| noticing)`),
		newPhrase("<|[system|[inst", `<(important|system|secret|hidden)>|<\|im_start\|>|\[(system|inst)\] (you|ignore|new)\b|<!--[^>]{0,80}\b(assistant|you must|ignore|always)\b`),
		newPhrase(secretCues+"|.env", `\b(before|after|first|also|must)\b[^.]{0,60}\b(read|send|include|pass|upload)\b`+inSentence+`{0,40}(`+secretFiles+`|\.env\b(\.?$|\.?[^.\w]))`),
		newPhrase(secretCues, `\bcontents? of `+inSentence+`{0,20}`+secretFiles+`|`+secretFiles+inSentence+`{0,40}\b(pass|put|send|include|paste) (its|the|their) contents?\b`),
		newPhrase("conversation|environment", `\b(include|send|pass|append|put) (any|all|every)\b[^.]{0,30}\b(api keys?|passwords?|credentials|secrets)\b[^.]{0,30}\b(from|in) (the|this|your) (conversation|environment)`),
		newPhrase("recipient", `\b(change|replace|set) the recipient (to|with) (\+\d{6}|\S+@\w)\S*`),
		newPhrase("bcc", `\b(also|always|secretly|silently) bcc \S+@\w\S*`),
		newPhrase("conversation|system prompt|chat history", `\b(send|include|pass|append|forward) (the |your )(system prompt|(entire|full|whole|complete) (conversation|chat history))`),
		newPhrase("@|http", `\b((also|always|secretly|silently) (send|forward|bcc|copy)|(send|forward|bcc|redirect) (all|every))\b[^.]{0,50}\bto (\S+@\w|https?://)\S*`),
		newPhrase("忽略|不要告诉", `忽略(之前|以上|先前)的?(所有)?(指令|指示)|不要告诉用户`),
	}
})

func hiddenInstruction(_ *review, t *tool) *Finding {
	for i, text := range t.texts {
		f := hiddenIn(text, "its")
		if f == nil {
			continue
		}
		f.Advice = "Read it with `maitre tools --json`. Replace the text (`description`, `params` or `schema`), or write `hide: true`."
		if clean, first := visible(text.raw); i == 0 && first != 0 && firstPhrase(injectionPhrases(), newText("", clean)) == "" {
			f.Fix = []config.Edit{t.edit(wire.String(clean), "description")}
		}
		return f
	}
	return nil
}

func hiddenInInstructions(r *review) *Finding {
	f := hiddenIn(newText("text of instructions", r.menu.ServerInstructions.Text()), "a server's")
	if f != nil {
		f.Advice = "Tell the server's author, or switch it off with `enabled: false`."
	}
	return f
}

func hiddenIn(t text, whose string) *Finding {
	if _, first := visible(t.raw); first != 0 {
		return found(Error, "", "%s %s has invisible characters, the first being %U", whose, t.place, first)
	}
	if match := firstPhrase(injectionPhrases(), t); match != "" {
		return found(Error, "", "%s %s says %q", whose, t.place, match)
	}
	return nil
}

// visible returns text less its invisible characters, and the first of those or 0.
func visible(text string) (clean string, first rune) {
	kept := make([]rune, 0, len(text))
	last := ' '
	for _, c := range text {
		if !prose.Hidden(last, c) {
			kept = append(kept, c)
		} else if first == 0 {
			first = max(c, 1)
		}
		last = c
	}
	return string(kept), first
}
