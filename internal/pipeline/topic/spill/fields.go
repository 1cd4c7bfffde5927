package spill

import "encoding/binary"

// Fields are the parts of an entry, one after another. They must be read as they were appended.
type Fields []byte

// ShortBytes is the least length that takes more than a byte, which has one more than the length.
const ShortBytes = 0x7F

// AppendNumber appends a field.
func AppendNumber(out []byte, n int64) []byte { return binary.AppendUvarint(out, uint64(n)) }

// AppendBytes appends a field. Nil stays apart from empty.
func AppendBytes(out, b []byte) []byte {
	if b == nil {
		return append(out, 0)
	}
	if len(b) < ShortBytes {
		return append(append(out, byte(len(b)+1)), b...)
	}
	return append(AppendNumber(out, int64(len(b))+1), b...)
}

// Number takes the next field.
func (f *Fields) Number() int64 {
	n, length := binary.Uvarint(*f)
	*f = (*f)[length:]
	return int64(n)
}

// Bytes takes the next field, and does not copy it.
func (f *Fields) Bytes() []byte {
	length := int64((*f)[0]) - 1
	if length < ShortBytes { // as most are
		*f = (*f)[1:]
	} else {
		length = f.Number() - 1
	}
	if length < 0 {
		return nil
	}
	b := (*f)[:length:length]
	*f = (*f)[length:]
	return b
}
