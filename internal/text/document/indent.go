package document

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Indent returns a copy of compact JSON, indented by two spaces and with no final newline. The copy
// stays compact if indenting would make it many times larger, or too large to be read back. A text
// that is not JSON is copied as it is.
func Indent(json []byte) []byte {
	// The most deeply nested types grow by less than this. Only deep metadata grows by more.
	const maxGrowth, allowance = 32, 64 << 10
	size := indentedSize(json)
	if size >= min(maxGrowth*len(json)+allowance, MaxBytes) {
		return bytes.Clone(json)
	}
	indented, err := jsontext.AppendFormat(make([]byte, 0, size), json,
		jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return bytes.Clone(json)
	}
	return indented
}

// indentedSize returns an upper bound on the length of JSON text once it is indented.
func indentedSize(json []byte) int {
	size, depth := len(json), 0
	for i := 0; i < len(json) && size < MaxBytes; i++ {
		switch json[i] {
		case '"':
			i = closingQuote(json, i)
		case ':':
			size++
		case '[', '{':
			depth++
			size += 1 + 2*depth
		case ',':
			size += 1 + 2*depth
		case ']', '}':
			depth = max(depth-1, 0)
			size += 1 + 2*depth
		}
	}
	return size
}
