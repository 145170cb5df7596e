package wire

// Strings encodes texts as a JSON array.
func Strings(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return Array(items...)
}

// Texts returns the Text of each of an array's elements, and nil for other values.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Bool encodes true or false.
func Bool(is bool) Value {
	if is {
		return True
	}
	return False
}
