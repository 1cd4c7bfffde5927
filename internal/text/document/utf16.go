package document

import (
	"bytes"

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
func UTF16Decoder(utf16 encoding.Encoding) transform.Transformer {
	return damageMarker{Transformer: utf16.NewDecoder(), encoder: utf16.NewEncoder()}
}

type damageMarker struct {
	transform.Transformer
	encoder *encoding.Encoder
}

// Transform tells damage from a U+FFFD that was really written by encoding the output again. In a
// chunk that has both, it takes both for damage.
func (d damageMarker) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	decoded, replacement := dst[:nDst], []byte("\uFFFD")
	if !bytes.Contains(decoded, replacement) {
		return nDst, nSrc, err
	}
	encoded, _ := d.encoder.Bytes(decoded) // UTF-16 can encode every character
	if !bytes.Equal(encoded, src[:nSrc]) {
		nDst = copy(dst, bytes.ReplaceAll(decoded, replacement, []byte{0xFF}))
	}
	return nDst, nSrc, err
}
