package jsonl

import (
	"bufio"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// A utf16Reader gives UTF-8. For damage it gives a byte that is not UTF-8, so that the record is
// refused. The usual decoders give U+FFFD, which would make two keys one.
type utf16Reader struct {
	in    *bufio.Reader
	order binary.ByteOrder
	ready []byte
}

func (u *utf16Reader) Read(p []byte) (n int, err error) {
	for len(u.ready) < len(p) && (len(u.ready) == 0 || u.in.Buffered() > 0) && err == nil {
		err = u.decodeOne()
	}
	if len(u.ready) == 0 {
		return 0, err
	}
	n = copy(p, u.ready)
	u.ready = append(u.ready[:0], u.ready[n:]...)
	return n, nil
}

func (u *utf16Reader) decodeOne() error {
	const damage = 0xFF
	units, err := u.in.Peek(4)
	if len(units) == 0 {
		return err
	}
	size := min(len(units), 2)
	switch {
	case size == 2 && !utf16.IsSurrogate(rune(u.order.Uint16(units))):
		u.ready = utf8.AppendRune(u.ready, rune(u.order.Uint16(units)))
	case len(units) == 4 && u.pair(units) != utf8.RuneError:
		u.ready, size = utf8.AppendRune(u.ready, u.pair(units)), 4
	default:
		u.ready = append(u.ready, damage)
	}
	_, err = u.in.Discard(size)
	return err
}

func (u *utf16Reader) pair(units []byte) rune {
	return utf16.DecodeRune(rune(u.order.Uint16(units)), rune(u.order.Uint16(units[2:])))
}
