package lint

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func lookAlike(r *review, t *tool) *Finding {
	const advice = "Write `hide: true` for one, or give each a `description` that says when to choose it."
	if duplicate := r.duplicates[t]; duplicate != nil {
		return found(Warning, advice, "reads like %s", duplicate.Name)
	}
	if other := replacement(r.menu, t); other != nil {
		return found(Warning, advice, "is deprecated, and offered beside %s", other.Name)
	}
	return nil
}

// replacement returns the tool that a deprecated one points to, or nil.
func replacement(m *menu.Menu, t *tool) *menu.Tool {
	if _, rest, deprecated := strings.Cut(t.texts[0].lower, "deprecated"); deprecated {
		for _, word := range strings.Fields(t.description) {
			other := m.Tool(strings.Trim(word, "`'\".,;()"))
			if other != nil && other != t.Tool && strings.Contains(rest, strings.ToLower(other.Name)) {
				return other
			}
		}
	}
	return nil
}

// Duplicates returns each tool that reads like another, or is deprecated in its favour, and that other tool.
func Duplicates(m *menu.Menu) (pairs [][2]*menu.Tool) {
	r := newReview(m, new(config.Config))
	for _, t := range r.tools {
		if other := replacement(m, t); other != nil {
			pairs = append(pairs, [2]*menu.Tool{t.Tool, other})
		} else if other := r.duplicates[t]; other != nil {
			pairs = append(pairs, [2]*menu.Tool{t.Tool, other.Tool})
		}
	}
	return pairs
}

// A signature is the sorted, distinct words of a tool.
type signature struct {
	*tool
	name, prose []string
}

// findDuplicates compares a tool only with a few that share a bucket with it, so its time is linear.
func findDuplicates(tools []*tool) map[*tool]*tool {
	const bucketSize = 4
	duplicates := map[*tool]*tool{}
	buckets := map[uint64][]*signature{}
	for _, t := range tools {
		o := &signature{t, keywords(cmp.Or(t.Variant, t.Original)), keywords(t.description)}
		if len(o.prose) == 0 || !t.forModel {
			continue
		}
		for _, key := range o.buckets() {
			for _, other := range buckets[key] {
				if duplicates[t] == nil && other != o && o.resembles(other) {
					duplicates[t] = other.tool
				}
			}
			if len(buckets[key]) < bucketSize {
				buckets[key] = append(buckets[key], o)
			}
		}
	}
	return duplicates
}

func keywords(text string) []string {
	all := slices.DeleteFunc(words(text), func(word string) bool {
		return inList(word, " a an the of for in on and or is it this that with by tool given specified v1 v2 v3 ")
	})
	for i, word := range all {
		switch {
		case inList(word, " fetch retrieve read gets fetches retrieves reads return returns list lists "):
			all[i] = "get"
		case inList(word, " find lookup finds searches "):
			all[i] = "search"
		case inList(word, " creates add adds "):
			all[i] = "create"
		case inList(word, " remove removes deletes "):
			all[i] = "delete"
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// buckets are the name, the description, and MinHash bands that similar descriptions tend to share.
func (o *signature) buckets() []uint64 {
	const bands, rows = 6, 3
	keys := []uint64{hash(strings.Join(o.name, " ")), hash(strings.Join(o.prose, "\n"))}
	least := slices.Repeat([]uint64{1<<64 - 1}, bands*rows)
	for _, word := range o.prose {
		h := hash(word)
		for i := range least {
			h = (h ^ h>>31) * 0x9E3779B97F4A7C15
			least[i] = min(least[i], h)
		}
	}
	for band := range slices.Chunk(least, rows) {
		keys = append(keys, band[0]+3*band[1]+5*band[2])
	}
	return keys
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // a hash takes every write
	return h.Sum64()
}

func (o *signature) resembles(other *signature) bool {
	shared := 0
	for _, word := range o.prose {
		if has(other.prose, word) {
			shared++
		}
	}
	likeness := float64(shared) / float64(len(o.prose)+len(other.prose)-shared)
	needed := 0.8
	if slices.Equal(o.name, other.name) {
		needed = 0.6
	} else if strings.ContainsFunc(o.description, isHan) {
		needed = 0.95 // single characters coincide far more often than words
	}
	// Variants differ by their fixed arguments, and csv_to_json is not json_to_csv.
	siblings := o.Server == other.Server && o.Original == other.Original
	converses := o.Original != other.Original && has(o.name, "to") && slices.Equal(o.name, other.name)
	if (siblings || converses) && o.description != other.description {
		return false
	}
	return likeness >= needed && !o.hasDistinctWord(other) && !other.hasDistinctWord(o)
}

// hasDistinctWord reports whether a word of its name, which its description repeats, is its alone.
func (o *signature) hasDistinctWord(other *signature) bool {
	return slices.ContainsFunc(words(o.Name), func(word string) bool {
		return has(o.prose, word) && !has(other.prose, word)
	})
}

func has(sorted []string, word string) bool {
	_, ok := slices.BinarySearch(sorted, word)
	return ok
}
