package codec

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// DefaultPlaceholder is what Debezium sends for a large value that an update has left alone, unless it is told otherwise.
const DefaultPlaceholder = "__debezium_unavailable_value"

// A Placeholder knows all the forms of such a value.
type Placeholder struct {
	plain []byte
	// spellings are the scalars that stand for it.
	spellings []string
}

// NewPlaceholder returns the one with some text, which is not empty.
func NewPlaceholder(text string) *Placeholder {
	plain := []byte(text)
	uuid := md5.Sum(plain) // as Java's nameUUIDFromBytes makes it, for an array of UUIDs
	uuid[6], uuid[8] = uuid[6]&0x0F|0x30, uuid[8]&0x3F|0x80
	return &Placeholder{plain, []string{
		text, base64.StdEncoding.EncodeToString(plain), base64.URLEncoding.EncodeToString(plain), hex.EncodeToString(plain),
		schemaID(append([]byte{1}, uuid[:]...)).String(),
		fmt.Sprintf("{%q:%[1]q}", text), // an hstore as JSON
	}}
}

// In returns the index of the first column that holds the placeholder, or -1.
func (p *Placeholder) In(row Row) int {
	for i := range row.Values {
		v := &row.Values[i]
		if len(v.Bytes) < len(p.plain) {
			continue
		}
		const longestForm = 8 // times the text's length, with room for an array's numbers
		if p.isScalar(*v) || v.Kind == Composite && len(v.Bytes) <= longestForm*(len(p.plain)+8) && p.isAllOf(row.leaves(i)) {
			return i
		}
	}
	return -1
}

func (p *Placeholder) isScalar(v Value) bool {
	return (v.Kind == Text || v.Kind == Binary) && slices.ContainsFunc(p.spellings, func(s string) bool { return s == string(v.Bytes) })
}

// isAllOf reports whether an array or a map has only the placeholder: as its one item, or a byte in each.
func (p *Placeholder) isAllOf(leaves []Value) bool {
	isByte := func(v Value, b byte) bool { return v.Kind == Whole && v.Number == int64(int8(b)) }
	return len(leaves) == 1 && p.isScalar(leaves[0]) || slices.EqualFunc(leaves, p.plain, isByte)
}

// leaves returns the scalars in a composite value, without the keys of a map.
func (r Row) leaves(column int) (leaves []Value) {
	encoded := r.Values[column].Bytes
	if r.Format == Avro {
		if t := r.Columns[column].avro.unlessNull(); t.Kind == Composite {
			reader := avroReader{data: encoded, leaves: &leaves}
			reader.composite(t)
		}
		return leaves
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(encoded))
	for {
		holder, length := decoder.StackIndex(decoder.StackDepth())
		if kind := decoder.PeekKind(); kind != '"' && kind != '0' && kind != 'n' || holder == '{' && length%2 == 0 {
			if _, err := decoder.ReadToken(); err != nil {
				return leaves
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return leaves
		}
		leaves = append(leaves, JSONValue(raw.Clone(), Type{}))
	}
}
