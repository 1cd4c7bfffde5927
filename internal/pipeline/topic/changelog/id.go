package changelog

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
	"github.com/streamschema/registry/internal/text"
)

// An ID says which row a key is for, however its bytes spell it. It has the text of each of the key's values, in
// the order of their names. It lacks those names, so that a renamed column is the same key.
type ID []byte

// AppendID appends the ID of a key. order is its form's [codec.Form.ByName].
func AppendID(out ID, key codec.Row, order []int) ID {
	for _, column := range order {
		value := &key.Values[column]
		if value.Kind == codec.Null {
			out = out.With(nil)
			continue
		}
		// The text is written in place, behind one byte for its length. That is enough unless it is long.
		start := len(out)
		out = value.AppendText(append(out, 0))
		if text := out[start+1:]; len(text) < spill.ShortBytes {
			out[start] = byte(len(text) + 1)
		} else {
			out = out[:start].With(bytes.Clone(text))
		}
	}
	return out
}

// With appends the text of the next value, which is nil for null.
func (id ID) With(value []byte) ID { return spill.AppendBytes(id, value) }

// Describe returns the key for people, under the names of a form that it was read with.
func (id ID) Describe(form *codec.Form) string {
	const longest = 100
	var described []string
	fields := spill.Fields(id)
	for _, column := range form.ByName() {
		value := "null"
		if field := fields.Bytes(); field != nil {
			value = text.Shorten(quoteUnlessPlain(string(field)), longest)
		}
		if name := form.Columns[column].Name; name != "" {
			value = name + "=" + value
		}
		described = append(described, value)
	}
	return strings.Join(described, " ")
}

func quoteUnlessPlain(value string) string {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-+_.:@/", r)
	}
	if value == "" || value == "null" || strings.ContainsFunc(value, isOdd) {
		return strconv.Quote(value)
	}
	return value
}
