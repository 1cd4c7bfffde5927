package record

import (
	"strconv"
	"unicode/utf8"

	"github.com/streamschema/registry/internal/text"
)

// excerpt returns the start of some JSON, fit to stand in a message.
func excerpt(json []byte) string { return text.Printable(shorten(json, 60)) }

// quoteKey returns the start of a map's key, in double quotes.
func quoteKey(name []byte) string { return strconv.Quote(shorten(name, 80)) }

// shorten cuts b to at most limit characters, and marks the cut with "…".
func shorten(b []byte, limit int) string {
	if offsetOf(b, limit) == len(b) {
		return string(b)
	}
	return string(b[:offsetOf(b, limit-1)]) + "…"
}

// offsetOf returns how many bytes the first characters of b take.
func offsetOf(b []byte, characters int) int {
	offset := 0
	for range characters {
		_, size := utf8.DecodeRune(b[offset:])
		offset += size
	}
	return offset
}
