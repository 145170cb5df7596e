package redact

import (
	"slices"
	"strings"
)

// A kind is what a name says of its value.
type kind uint8

const (
	ordinary   kind = iota
	someKey         // of a map or a ticket as likely as of an API
	someToken       // of a parser or a currency as likely as of a login
	credential      // any text, though a number is a count or an id
	header          // a credential of several words
	password        // any text or number
)

// kindOf judges the name of a field, a variable, a flag or a header by its last lines.
func kindOf(name string) kind {
	rest, word := lastWord(name)
	switch word {
	case "value", "string", "confirm", "confirmation", "hash", "base": // as in SecretString and secret_key_base
		rest, word = lastWord(rest)
	}
	switch word {
	case "passwd", "passphrase", "passcode", "passwords", "otp", "totp", "cvv", "cvc":
		return password
	case "authorization", "cookie", "cookies":
		return header
	case "apikey", "privatekey", "secretkey", "accesskey", "accesstoken", "authtoken", "jwt", "bearer":
		return credential
	case "auth", "credential", "credentials", "pat":
		return someToken
	case "sig", "signature":
		return someKey
	case "pass", "pwd", "key", "keys", "token":
		_, before := lastWord(rest)
		return kindOfPair(before, word)
	}
	switch {
	case strings.HasSuffix(word, "password"):
		return password
	case strings.HasSuffix(word, "secret"):
		return credential
	}
	return ordinary
}

// kindOfPair judges a word that means little without the one before it.
func kindOfPair(before, word string) kind {
	switch word {
	case "token":
		switch before {
		case "page", "next", "prev", "previous", "continuation", "continue", "pagination", "paging", "cursor", "scroll", "skip", "sync",
			"delta", "resume", "start", "starting", "end", "stop", "progress", "idempotency", "cancellation", "change", "eos", "bos", "pad":
			return ordinary
		case "access", "refresh", "auth", "oauth", "api", "id", "session", "bearer", "bot", "private", "secret", "security":
			return credential
		}
	case "key", "keys":
		switch before {
		case "api", "private", "secret", "access", "auth", "signing", "encryption", "master", "license", "subscription":
			return credential
		case "public", "publishable", "idempotency", "project", "partition", "primary", "sort", "object", "cache":
			return ordinary
		}
		return someKey
	default:
		if slices.Contains([]string{"db", "user", "admin", "root", "smtp", "mysql", "redis"}, before) {
			return password
		}
	}
	return someToken
}

// lastWord splits a name in snake, kebab or camel case before its last word, which it gives in lower case.
func lastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !isLetter(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(name[start-1]) {
		start--
	}
	inCapitals := start == end
	for start > 0 && isUpper(name[start-1]) {
		start--
		if !inCapitals {
			break
		}
	}
	return name[:start], strings.ToLower(name[start:end])
}

// hides reports whether a log should go without a value of this kind.
func (k kind) hides(value string) bool {
	if k <= someKey || isPlaceholder(value) {
		return false
	}
	return k > someToken || !isPath(value) && (len(value) > 8 || !all(value, isLetter) && !all(value, isDigit) && len(value) > 3)
}

// isPlaceholder reports whether value only says that there is no secret here.
func isPlaceholder(value string) bool {
	switch value {
	case "", "true", "false", "null", "True", "False", "None", "nil", "undefined", "(hidden)", Blank, Marker:
		return true
	}
	return strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}") && isWord(value[2:len(value)-1])
}

// isPath tells a path from a secret, which in base64 may start with a slash too.
func isPath(value string) bool {
	return (strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./")) && !looksGenerated(value)
}

// IsCredential reports whether a setting's value is unmistakably a credential, so that a
// text which holds it gives it away. A password such as "postgres" is not, nor is an id.
func IsCredential(name, value string) bool {
	switch k := kindOf(name); {
	case isWord(value) && hasKnownFormat(value), strings.Contains(value, privateKeyLabel):
		return true
	case k == ordinary, isPath(value):
		return false
	case k == someKey:
		return looksGenerated(value)
	}
	return len(value) >= 16 || len(value) >= 12 && strings.ContainsAny(value, "0123456789") || len(value) >= 8 && classChanges(value) >= 2
}

// looksGenerated reports whether value is long, and more mixed than a name with a year or a version in it.
func looksGenerated(value string) bool {
	return len(value) >= 16 && classChanges(strings.ReplaceAll(value, "/", "")) >= 5 && !strings.Contains(value, " ")
}

// classChanges counts the changes between letters, digits and symbols. What joins words does not count.
func classChanges(value string) (count int) {
	last := 0
	for i := range len(value) {
		class := 3
		switch c := value[i]; {
		case isLetter(c) || c > '~':
			class = 1
		case isDigit(c):
			class = 2
		case inWord[c] || c == ' ':
			continue
		}
		if last != 0 && class != last {
			count++
		}
		last = class
	}
	return count
}

// inWord is the bytes of names and tokens. Neither a URL nor JSON needs to escape them.
var inWord = func() (set [256]bool) {
	for c := range byte(128) {
		set[c] = isAlphanumeric(c) || c == '-' || c == '_' || c == '.'
	}
	return set
}()

func isLower(c byte) bool        { return c-'a' < 26 }
func isUpper(c byte) bool        { return c-'A' < 26 }
func isLetter(c byte) bool       { return isLower(c | 0x20) }
func isDigit(c byte) bool        { return c-'0' < 10 }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isWord(text string) bool    { return wordEnd(text, 0) == len(text) }

func wordEnd(text string, at int) int {
	for at < len(text) && inWord[text[at]] {
		at++
	}
	return at
}

func all(text string, is func(byte) bool) bool {
	for i := range len(text) {
		if !is(text[i]) {
			return false
		}
	}
	return true
}
