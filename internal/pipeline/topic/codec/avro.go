package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// An avroReader reads Avro's binary encoding, and allocates nothing. A library's decoder makes a map for each
// record, which takes several times as long as fetching it. After a failure, all that it reads is zero.
type avroReader struct {
	data      []byte
	at, depth int
	hasFailed bool
	// leaves, unless nil, gets each scalar that is inside a composite value.
	leaves *[]Value
}

// deepest bounds the nesting of a type that holds itself.
const deepest = 500

func (r *avroReader) fail() { r.hasFailed, r.at = true, len(r.data) }

func (r *avroReader) varint() int64 {
	rest := r.data[r.at:]
	if len(rest) > 0 && rest[0] < 0x80 { // as every short length and branch is
		r.at++
		return unzigzag(uint64(rest[0]))
	}
	return r.longVarint(rest)
}

// longVarint takes up to eight bytes at once. Each has seven bits of the number, and the last has no high bit.
func (r *avroReader) longVarint(rest []byte) int64 {
	if len(rest) >= 8 {
		word := binary.LittleEndian.Uint64(rest)
		if ends := ^word & 0x8080808080808080; ends != 0 {
			length := bits.TrailingZeros64(ends) + 1
			word &= ^uint64(0) >> (64 - length) & 0x7F7F7F7F7F7F7F7F
			word = word&0x007F007F007F007F | word&0x7F007F007F007F00>>1
			word = word&0x00003FFF00003FFF | word&0x3FFF00003FFF0000>>2
			word = word&0x000000000FFFFFFF | word&0x0FFFFFFF00000000>>4
			r.at += length / 8
			return unzigzag(word)
		}
	}
	n, length := binary.Varint(rest)
	if length <= 0 {
		r.fail()
		return 0
	}
	r.at += length
	return n
}

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// take returns the next bytes, or nil if there are not so many.
func (r *avroReader) take(count int64) []byte {
	if count < 0 || count > int64(len(r.data)-r.at) {
		r.fail()
		return nil
	}
	r.at += int(count)
	return r.data[r.at-int(count) : r.at]
}

// index reads that of a branch or a symbol.
func (r *avroReader) index(count int) (i int64, ok bool) {
	if i = r.varint(); i < 0 || i >= int64(count) {
		r.fail()
	}
	return i, !r.hasFailed
}

var nullType = &avroType{}

// branch returns the type of the next value.
func (r *avroReader) branch(t *avroType) *avroType {
	if t.encoding != asUnion {
		return t
	}
	if i, ok := r.index(len(t.parts)); ok {
		return t.parts[i]
	}
	return nullType
}

// record reads a record's fields into a row's values.
func (r *avroReader) record(fields []avroField, values []Value) {
	for i := range fields {
		f := &fields[i]
		t := f.avroType
		if t.encoding == asUnion {
			t = r.branch(t)
		}
		switch {
		case f.column >= 0 && t.encoding == asVarint: // these two are most columns, and are spared a call
			v := &values[f.column]
			v.Type, v.Number, v.Bytes = t.Type, r.varint(), nil
		case f.column >= 0 && t.encoding == asBytes:
			v := &values[f.column]
			v.Type, v.Number, v.Bytes = t.Type, 0, r.take(r.varint())
		case f.column >= 0:
			r.value(t, &values[f.column])
		case t.encoding == asRecord:
			r.record(f.inner, values)
		}
	}
}

// value reads one whose type is no union.
func (r *avroReader) value(t *avroType, v *Value) {
	v.Type, v.Number, v.Bytes = t.Type, 0, nil
	switch t.encoding {
	case asNothing, asUnion:
	case asVarint:
		v.Number = r.varint()
	case asBytes:
		v.Bytes = r.take(r.varint())
	case asFixed:
		v.Bytes = r.take(int64(t.size))
	case asByte:
		if b := r.take(1); b != nil {
			v.Number = int64(b[0])
		}
	case asFloat:
		if b := r.take(4); b != nil {
			v.Number = int64(math.Float64bits(float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))))
		}
	case asDouble:
		if b := r.take(8); b != nil {
			v.Number = int64(binary.LittleEndian.Uint64(b))
		}
	case asEnum:
		if i, ok := r.index(len(t.symbols)); ok {
			v.Bytes = t.symbols[i]
		}
	case asRecord, asArray, asMap:
		if t.Kind == Decimal {
			v.Scale = int32(r.varint())
			v.Bytes = r.take(r.varint())
			return
		}
		start := r.at
		r.composite(t)
		v.Bytes = r.data[start:r.at]
	}
}

// composite passes over a record, an array or a map.
func (r *avroReader) composite(t *avroType) {
	if r.depth++; r.depth > deepest {
		r.fail()
	}
	if t.encoding == asRecord {
		for _, field := range t.parts {
			r.part(field)
		}
	} else {
		for count := r.block(); count > 0; count = r.block() {
			for range count {
				if t.encoding == asMap {
					r.take(r.varint())
				}
				r.part(t.parts[0])
			}
		}
	}
	r.depth--
}

func (r *avroReader) part(t *avroType) {
	if r.hasFailed {
		return
	}
	var v Value
	if r.value(r.branch(t), &v); r.leaves != nil && v.Kind != Composite {
		*r.leaves = append(*r.leaves, v)
	}
}

// block reads how many items come next. A negative count is followed by their size.
func (r *avroReader) block() int64 {
	count := r.varint()
	if count < 0 {
		count = -count
		r.varint()
	}
	const mostEmptyItems = 1000 // such as nulls, which take no bytes
	if count < 0 || count > int64(len(r.data)-r.at+mostEmptyItems) {
		r.fail()
		return 0
	}
	return count
}
