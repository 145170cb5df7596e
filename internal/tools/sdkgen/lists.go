package sdkgen

import "slices"

func each[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func distinct(all []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

func nullLast(all []string, null string) []string {
	if i := slices.Index(all, null); i >= 0 {
		return append(slices.Delete(all, i, i+1), null)
	}
	return all
}
