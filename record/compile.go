package record

import (
	"math"

	"github.com/streamschema/registry/schema"
)

// A node is a field schema, compiled.
type node struct {
	kind     kind
	nullable bool
	inKey    bool
	// optionalInDelete marks a top-level field that is not a key or CDC field, in a schema with CDC.
	optionalInDelete bool
	// slot is the index in [walker.values] of a key or CDC field's value, and 0 for other fields.
	slot int
	// id is a field's index in [walker.seenIn].
	id   int
	name string

	// least and most bound a whole number.
	least, most      int64
	precision, scale int
	// fields are a struct's fields, or the "key" and "value" of a map's entry. required holds those
	// that are not nullable.
	fields     []*node
	byName     map[string]int
	required   []*node
	key, items *node
	typeName   string
}

type kind uint8

const (
	booleanKind kind = iota
	wholeKind
	floatKind
	doubleKind
	decimalKind
	stringKind
	binaryKind
	dateKind
	timestampKind
	structKind
	arrayKind
	mapKind
)

func compile(f schema.FieldSchema) *node {
	n := &node{nullable: f.Nullable}
	switch t := f.Type.(type) {
	case schema.Primitive:
		n.typeName = t.String()
		n.kind = primitiveKinds[t]
		n.least, n.most = -mostOf[t]-1, mostOf[t]
	case schema.Decimal:
		n.kind = decimalKind
		n.precision, n.scale = t.Digits()
	case schema.Struct:
		n.kind = structKind
		for _, field := range t.Fields {
			n.add(field.Name, compile(field.FieldSchema))
		}
	case schema.Array:
		n.kind, n.items = arrayKind, compile(t.Items)
	case schema.Map:
		n.kind, n.key, n.items = mapKind, compile(t.Key), compile(t.Value)
		n.add("key", n.key)
		n.add("value", n.items)
	}
	return n
}

func (n *node) add(name string, field *node) {
	if n.byName == nil {
		n.byName = map[string]int{}
	}
	field.name = name
	n.byName[name] = len(n.fields)
	n.fields = append(n.fields, field)
	if !field.nullable {
		n.required = append(n.required, field)
	}
}

// numberFields gives each field at or below n an id, counting from next. It returns the next free id.
func (n *node) numberFields(next int) int {
	if n.kind == arrayKind {
		return n.items.numberFields(next)
	}
	for _, field := range n.fields {
		field.id = next
		next = field.numberFields(next + 1)
	}
	return next
}

var primitiveKinds = map[schema.Primitive]kind{
	schema.Boolean:   booleanKind,
	schema.Byte:      wholeKind,
	schema.Short:     wholeKind,
	schema.Integer:   wholeKind,
	schema.Long:      wholeKind,
	schema.Float:     floatKind,
	schema.Double:    doubleKind,
	schema.String:    stringKind,
	schema.Binary:    binaryKind,
	schema.Date:      dateKind,
	schema.Timestamp: timestampKind,
}

// mostOf has the largest value of each type of whole number.
var mostOf = map[schema.Primitive]int64{schema.Byte: math.MaxInt8, schema.Short: math.MaxInt16, schema.Integer: math.MaxInt32, schema.Long: math.MaxInt64}
