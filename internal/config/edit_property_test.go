package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"go.yaml.in/yaml/v4"
)

// An author writes YAML in all the styles that people do.
type author struct {
	*rand.Rand
	step          string
	anchors, maps []string
	serial        int
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (a *author) comment() string {
	a.serial++
	return pick(a.Rand, "", "", fmt.Sprintf("  # note %d 😀", a.serial))
}

func (a *author) anchored(isMap bool, text string) string {
	if a.serial++; a.IntN(5) > 0 {
		return text
	}
	name := fmt.Sprint("n", a.serial)
	if a.anchors = append(a.anchors, name); isMap {
		a.maps = append(a.maps, name)
	}
	return " &" + name + text
}

func (a *author) entries(value func() string) []string {
	var entries []string
	if len(a.maps) > 0 && a.IntN(4) == 0 {
		entries = append(entries, "<<: *"+pick(a.Rand, a.maps...))
	}
	for _, i := range a.Perm(4)[:1+a.IntN(3)] {
		entries = append(entries, []string{"a", `"b"`, "é", "'d'"}[i]+":"+value())
	}
	return entries
}

func (a *author) flow(depth int, indent string) string {
	switch n := a.IntN(6); {
	case n == 0 && len(a.anchors) > 0:
		return " *" + pick(a.Rand, a.anchors...)
	case n < 3 && depth > 0:
		shape := pick(a.Rand, [3]string{"{", ", ", "}"}, [3]string{"{ ", ", ", " }"}, [3]string{"{\n ", ",\n ", "\n }"}, [3]string{"{\n ", ",\n ", ",\n }"})
		for i := range shape {
			shape[i] = strings.ReplaceAll(shape[i], "\n", "\n"+indent)
		}
		return a.anchored(true, " "+shape[0]+strings.Join(a.entries(func() string { return a.flow(depth-1, indent+" ") }), shape[1])+shape[2])
	}
	return a.anchored(false, " "+pick(a.Rand, "1", "true", "two words", `"q\" #}"`, "'it''s'", "日本語", "[p, {q: r}]", "[]"))
}

func (a *author) block(depth int, indent string) string {
	inner := "\n" + indent + a.step
	switch n := a.IntN(8); {
	case n < 4 && depth > 0:
		entries := a.entries(func() string { return a.block(depth-1, indent+a.step) })
		return a.anchored(true, a.comment()+inner+strings.Join(entries, pick(a.Rand, "", "", "\n", inner+"# between")+inner))
	case n == 4:
		return pick(a.Rand, " |", " >-", " |+") + a.comment() + inner + "one: # 1\n" + inner + "two" + pick(a.Rand, "", "\n")
	case n == 5:
		return pick(a.Rand, inner+"- p"+inner+"- q", "\n"+indent+"- p", " folded"+inner+"plain")
	}
	return a.flow(depth, indent) + a.comment()
}

func (a *author) file() string {
	text := pick(a.Rand, "", "# top\n", "---\n")
	for i := range 3 {
		text += fmt.Sprintf("x-%d:%s\n", i, a.block(3, ""))
	}
	return text + "pins: warn" + pick(a.Rand, "", "\n")
}

func saved(text string, how int) string {
	switch how {
	case 1:
		return strings.ReplaceAll(text, "\n", "\r\n")
	case 2:
		return "\ufeff" + text
	case 3:
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + saved(text, 1))) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
	return text
}

// decoded is the YAML library's own reading, which shares no code with the editor's check.
func decoded(t *testing.T, text string) (tree map[string]any) {
	t.Helper()
	var raw any
	if err := yaml.Unmarshal([]byte(text), &raw); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	data, _ := json.Marshal(raw)
	if err := json.Unmarshal(data, &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

// somePath leads to a key of tree, or to a new one.
func somePath(r *rand.Rand, tree map[string]any) (path []string, isNew bool) {
	for key := fmt.Sprint("x-", r.IntN(3)); ; key = pick(r, slices.Sorted(maps.Keys(tree))...) {
		path = append(path, key)
		if tree, _ = tree[key].(map[string]any); tree == nil || r.IntN(6) == 0 {
			return path, false
		}
		if r.IntN(3) == 0 {
			return append(path, pick(r, []string{"new"}, []string{"new", "a: b", "007"})...), true
		}
	}
}

func applyTo(tree map[string]any, e Edit) {
	key := e.Path[0]
	if len(e.Path) > 1 {
		if tree[key] == nil {
			tree[key] = map[string]any{}
		}
		inner, _ := tree[key].(map[string]any)
		if applyTo(inner, Edit{e.Path[1:], e.Value}); len(inner) == 0 {
			delete(tree, key)
		}
		return
	}
	var value any
	if delete(tree, key); json.Unmarshal(e.Value, &value) == nil {
		tree[key] = value
	}
}

func TestAnEditChangesItsValueAndNothingElse(t *testing.T) {
	values := []string{
		`"plain"`, `"no"`, `"1e3"`, `""`, `"a: #b"`, `"one\n\n  two\n"`, `"one\n# two"`, `" \u2028\u0000\r"`, `"${X}"`, `"<<"`, `"-y"`,
		"null", "-1.5", "[]", "{}", `["p",{"q":["r\ns"],"t":1}]`, `{"a":{"b":"x\ny"},"z":false}`,
	}
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 4))
		plain, how := (&author{Rand: r, step: pick(r, "  ", "    ", "   ")}).file(), r.IntN(4)
		before, want := saved(plain, how), decoded(t, plain)
		path, isNew := somePath(r, want)
		e := Edit{Path: path}
		if isNew || r.IntN(3) > 0 {
			e.Value = []byte(pick(r, values...))
		}
		after := spliced(t, "m.yaml", plain, e)
		fail := func(why string) { t.Fatalf("seed %d: %q: %s\n%s\n=== after\n%s", seed, e, why, plain, after) }
		if applyTo(want, e); !reflect.DeepEqual(decoded(t, after), want) {
			fail("the meaning is not the intended one")
		}
		if spliced(t, "m.yaml", before, e) != saved(after, how) {
			fail("the encoding or the line ends changed")
		}
		if isNew && spliced(t, "m.yaml", saved(after, how), Edit{Path: path}) != before {
			fail("removing the key gives\n" + spliced(t, "m.yaml", after, Edit{Path: path}) + "\n=== before")
		}
		start := strings.Index(plain, path[0]+":")
		end := start + 1 + strings.Index(strings.Replace(plain[start+1:], "\npins:", "\nx-", 1), "\nx-")
		if !strings.HasPrefix(after, plain[:start]) || !strings.Contains(plain[start:end], "&") && !strings.HasSuffix(after, plain[end+1:]) {
			fail("text outside the edited entry changed")
		}
	}
}
