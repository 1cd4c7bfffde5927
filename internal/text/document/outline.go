package document

// An outline is what one quick pass over JSON text finds out, so that a tree can be allocated at its
// exact size, or not at all. It is right only if the text is JSON.
type outline struct {
	// sizes holds the number of children of each list and object, in the order in which they open.
	sizes []int32
	// children is the sum of the sizes.
	children int
}

// outlineOf returns a text's outline. It gives up if the text is too deep or has too many values.
func outlineOf(source string) (o outline, withinLimits bool) {
	open := make([]int, 0, 32) // the places in sizes of the unfinished lists and objects
	expectChild := false
	for i := 0; i < len(source); i++ {
		c := source[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case ',':
			expectChild = len(open) > 0
			continue
		case ']', '}':
			if len(open) <= 1 {
				return o, true
			}
			open = open[:len(open)-1]
			expectChild = false
			continue
		}
		if expectChild {
			o.sizes[open[len(open)-1]]++
			o.children++
			expectChild = false
		}
		switch c {
		case '"':
			i = closingQuote(source, i)
		case '[', '{':
			open = append(open, len(o.sizes))
			o.sizes = append(o.sizes, 0)
			expectChild = true
		}
		if len(open) > maxDepth || o.children >= maxValues {
			return outline{}, false
		}
		if len(open) == 0 { // the text is one scalar
			break
		}
	}
	return o, true
}

// closingQuote returns the index of the quote that ends the string which opens at start. If the string
// does not end, the index is past the text.
func closingQuote[Text string | []byte](json Text, start int) int {
	i := start + 1
	for i < len(json) && json[i] != '"' {
		if json[i] == '\\' {
			i++
		}
		i++
	}
	return i
}
