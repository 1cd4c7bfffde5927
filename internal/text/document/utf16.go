package document

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF16Order returns UTF-16 in the byte order of a text that starts with head, or nil if the text
// is not UTF-16. A text with no byte-order mark is known by its first character, which is ASCII and
// so has one zero byte.
func UTF16Order(head []byte) encoding.Encoding {
	switch {
	case len(head) < 2:
		return nil
	case head[0] == 0xFF && head[1] == 0xFE, head[0] != 0 && head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case head[0] == 0xFE && head[1] == 0xFF, head[0] == 0 && head[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// UTF16Decoder returns a transformer to UTF-8 that writes the invalid byte 0xFF where its input is
// damaged, so that the reader of its output refuses that part. The library's own decoder writes
// U+FFFD there, which would silently rename a field or make two keys equal.
func UTF16Decoder(order encoding.Encoding) transform.Transformer {
	return damageMarker{Transformer: order.NewDecoder(), order: order}
}

type damageMarker struct {
	transform.Transformer
	order encoding.Encoding
}

// Transform tells damage from a U+FFFD that was really written by finding each in the input.
func (d damageMarker) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	replacement := []byte("\uFFFD")
	if !bytes.Contains(dst[:nDst], replacement) {
		return nDst, nSrc, err
	}
	written, _ := d.order.NewEncoder().Bytes(replacement) // UTF-16 can encode every character
	decoder, rest, marked := d.order.NewDecoder(), src[:nSrc], dst[:0]
	for _, r := range string(dst[:nDst]) {
		if r == utf8.RuneError && !bytes.HasPrefix(rest, written) {
			marked = append(marked, 0xFF)
			// Given room for one U+FFFD, the decoder says how much of the input that stands for.
			_, damaged, _ := decoder.Transform(make([]byte, len(replacement)), rest, true)
			rest = rest[damaged:]
		} else {
			marked = utf8.AppendRune(marked, r)
			rest = rest[2*utf16.RuneLen(r):]
		}
	}
	return len(marked), nSrc, err
}
