package document

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const saveAsUTF8 = "save it as UTF-8"

// Text returns a file's text as UTF-8, without byte-order marks.
func Text(data []byte) (string, *Error) {
	source, err := transcode(data)
	return strings.TrimLeft(source, "\uFEFF"), err
}

// decode is [Text] for a document, which is neither empty nor too large.
func decode(data []byte) (string, *Error) {
	if len(data) > MaxBytes {
		return "", &Error{
			Message:   fmt.Sprintf("the text is larger than %d MiB", MaxBytes>>20),
			Hint:      "check that this is a schema and not data",
			OverLimit: true,
		}
	}
	source, err := Text(data)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(source) == "" {
		return "", errEmpty()
	}
	return source, nil
}

func errEmpty() *Error {
	return &Error{At: Position{1, 1}, Message: "the text is empty", Hint: "a schema with no fields is written {}"}
}

func transcode(data []byte) (string, *Error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case starts("\xFF\xFE\x00\x00"), starts("\x00\x00\xFE\xFF"):
		return "", &Error{At: Position{1, 1}, Message: "the text is in UTF-32", Hint: saveAsUTF8}
	case starts("\x1F\x8B"), starts("PK\x03\x04"):
		return "", &Error{At: Position{1, 1}, Message: "this is a compressed file, not text", Hint: "unpack it first"}
	}
	if order := UTF16Order(data); order != nil {
		return fromUTF16(data, order)
	}
	source := string(data)
	if utf8.ValidString(source) {
		return source, nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(source[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	return "", &Error{
		At:      positionIn(source, offset),
		Message: fmt.Sprintf("byte 0x%02X is not UTF-8; the text may be in Windows-1252 or Latin-1", source[offset]),
		Hint:    saveAsUTF8,
	}
}

// UTF16Order returns the byte order of a text that starts with head, or nil unless it is UTF-16.
// With no byte-order mark, the first character gives it away: it is ASCII, so half of it is zero.
func UTF16Order(head []byte) binary.ByteOrder {
	switch {
	case len(head) < 2:
		return nil
	case head[0] == 0xFF && head[1] == 0xFE, head[0] != 0 && head[1] == 0:
		return binary.LittleEndian
	case head[0] == 0xFE && head[1] == 0xFF, head[0] == 0 && head[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 refuses damage, where the usual decoders would put U+FFFD into a field's name.
func fromUTF16(data []byte, order binary.ByteOrder) (string, *Error) {
	var out strings.Builder
	out.Grow(len(data) / 2)
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		out.WriteRune(r)
		data = data[size:]
	}
	if len(data) > 0 {
		return "", &Error{At: positionIn(out.String(), out.Len()), Message: "the text is damaged UTF-16", Hint: saveAsUTF8}
	}
	return out.String(), nil
}

// A ruler turns ascending byte offsets into positions, in one pass over the text.
type ruler struct {
	source string
	offset int
	at     Position
}

func newRuler(source string) ruler { return ruler{source: source, at: Position{1, 1}} }

func (r *ruler) advance(offset int) Position {
	at := r.at
	for i := r.offset; i < offset; i++ {
		switch c := r.source[i]; {
		case c == '\n', c == '\r' && !strings.HasPrefix(r.source[i:], "\r\n"):
			at = Position{at.Line + 1, 1}
		case utf8.RuneStart(c):
			at.Column++
		}
	}
	r.offset, r.at = offset, at
	return at
}

func positionIn(source string, offset int) Position {
	r := newRuler(source)
	return r.advance(offset)
}
