package compat

import "github.com/streamschema/registry/schema"

// sameShell reports whether two types are the same as written, leaving aside what they hold.
func sameShell(a, b schema.Type) bool {
	switch a := a.(type) {
	case schema.Primitive:
		return a == b
	case schema.Decimal:
		b, ok := b.(schema.Decimal)
		return ok && equalPointees(a.Precision, b.Precision) && equalPointees(a.Scale, b.Scale)
	case schema.Struct:
		return is[schema.Struct](b)
	case schema.Array:
		return is[schema.Array](b)
	case schema.Map:
		return is[schema.Map](b)
	}
	return false
}

// widens reports whether every value of the scalar type from is read correctly as type to. A
// decimal must keep its scale, since Avro stores only the digits.
func widens(from, to schema.Type) bool {
	switch from := from.(type) {
	case schema.Primitive:
		to, ok := to.(schema.Primitive)
		widerInteger := schema.Byte <= from && from < to && to <= schema.Long
		widerFloat := from == schema.Float && to == schema.Double
		return ok && (from == to || widerInteger || widerFloat)
	case schema.Decimal:
		to, ok := to.(schema.Decimal)
		fromPrecision, fromScale := from.Digits()
		toPrecision, toScale := to.Digits()
		return ok && fromScale == toScale && fromPrecision <= toPrecision
	}
	return false
}

func is[T schema.Type](t schema.Type) bool {
	_, ok := t.(T)
	return ok
}

// as returns f's type if it is a T, and else an empty T.
func as[T schema.Type](f schema.FieldSchema) T {
	t, _ := f.Type.(T)
	return t
}

func equalPointees[T comparable](a, b *T) bool {
	return a == b || a != nil && b != nil && *a == *b
}
