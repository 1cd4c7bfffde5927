package codec

import (
	"encoding/binary"
	"math"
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
	var zigzag uint64
	for i, b := range r.data[r.at:min(r.at+binary.MaxVarintLen64, len(r.data))] {
		zigzag |= uint64(b&0x7F) << (7 * i & 63)
		if b < 0x80 {
			r.at += i + 1
			return int64(zigzag>>1) ^ -int64(zigzag&1)
		}
	}
	r.fail()
	return 0
}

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
