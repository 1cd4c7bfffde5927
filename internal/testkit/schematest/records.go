package schematest

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// Value is a random value in two forms.
type Value struct {
	// JSON is one of its spellings in a record.
	JSON string
	// Go is nil, bool, int32, int64, float32, float64, *big.Rat, string, []byte, time.Time,
	// map[string]any or []any, as an Avro library has it. A map whose keys are not plain strings
	// is a list of entries.
	Go any
}

// Record draws a valid record. Key and ordering values come from few, so that they meet.
func Record(t *rapid.T, s *schema.Schema) Value {
	special := map[string]bool{}
	for _, name := range s.KeyFieldNames {
		special[name] = true
	}
	if s.CDC != nil {
		special[s.CDC.OrderingFieldName] = true
	}
	return structValue(t, s.Fields, special)
}

func structValue(t *rapid.T, fields []schema.Field, special map[string]bool) Value {
	var members []string
	values := map[string]any{}
	for _, field := range fields {
		v := fieldValue(t, field.FieldSchema, special[field.Name])
		if values[field.Name] = v.Go; v.Go != nil || rapid.Bool().Draw(t, "explicit null") {
			members = append(members, quote(field.Name)+": "+v.JSON)
		}
	}
	return Value{"{" + strings.Join(rapid.Permutation(members).Draw(t, "order"), ",") + "}", values}
}

func fieldValue(t *rapid.T, f schema.FieldSchema, special bool) Value {
	if f.Nullable && oneIn(t, 4) {
		return Value{JSON: "null"}
	}
	switch dataType := f.Type.(type) {
	case schema.Struct:
		return structValue(t, dataType.Fields, nil)
	case schema.Array:
		texts, items := []string{}, []any{}
		for range rapid.IntRange(0, 2).Draw(t, "items") {
			v := fieldValue(t, dataType.Items, false)
			texts, items = append(texts, v.JSON), append(items, v.Go)
		}
		return Value{"[" + strings.Join(texts, ", ") + "]", items}
	case schema.Map:
		return mapValue(t, dataType)
	case schema.Decimal:
		return decimalValue(t, dataType)
	}
	primitive, _ := f.Type.(schema.Primitive)
	return primitiveValue(t, primitive, special)
}

func mapValue(t *rapid.T, m schema.Map) Value {
	key, value := fieldValue(t, m.Key, false), fieldValue(t, m.Value, false)
	if name, ok := key.Go.(string); ok && !m.Key.Nullable {
		return Value{"{" + key.JSON + ":" + value.JSON + "}", map[string]any{name: value.Go}}
	}
	return Value{`[{"value":` + value.JSON + `,"key":` + key.JSON + "}]", []any{map[string]any{"key": key.Go, "value": value.Go}}}
}

func decimalValue(t *rapid.T, d schema.Decimal) Value {
	precision, scale := d.Digits()
	digits := rapid.SampledFrom([]string{"0", "1", "128", "129", "255", strings.Repeat("9", precision-1) + "8", strings.Repeat("9", precision)}).Draw(t, "digits")
	text := fmt.Sprintf("%s%se-%d", rapid.SampledFrom([]string{"", "-"}).Draw(t, "sign"), digits[:min(len(digits), precision)], scale)
	value, _ := new(big.Rat).SetString(text)
	plain := value.FloatString(scale)
	return Value{rapid.SampledFrom([]string{plain, quote(plain), text, value.FloatString(scale + 2)}).Draw(t, "spelling"), value}
}

func primitiveValue(t *rapid.T, p schema.Primitive, special bool) Value {
	whole := func(least, most int64) (int64, string) {
		n := rapid.SampledFrom([]int64{0, 9, 10, -1, least, most, most - 1}).Draw(t, "whole")
		return n, fmt.Sprintf(rapid.SampledFrom([]string{"%d", `"%d"`, "%d.0", "%de0"}).Draw(t, "spelling"), n)
	}
	switch p {
	case schema.Boolean:
		b := rapid.Bool().Draw(t, "boolean")
		return Value{strconv.FormatBool(b), b}
	case schema.Byte, schema.Short, schema.Integer:
		most := int64(1)<<(8<<(p-schema.Byte)-1) - 1
		n, text := whole(-most-1, most)
		return Value{text, int32(n)}
	case schema.Long:
		n, text := whole(math.MinInt64, math.MaxInt64)
		return Value{text, n}
	case schema.Float:
		f := rapid.Float32().Draw(t, "float")
		return Value{fmt.Sprint(f), f}
	case schema.Double:
		f := rapid.Float64().Draw(t, "double")
		return Value{fmt.Sprint(f), f}
	case schema.String:
		s := rapid.SampledFrom([]string{"", "9", "10", "a", "Z", "é", "\uFFFF", "😀", "\"\n"}).Draw(t, "string")
		return Value{quote(s), s}
	case schema.Binary:
		b := rapid.SliceOfN(rapid.Byte(), 1, 5).Draw(t, "binary")
		return Value{quote(base64.StdEncoding.EncodeToString(b)), b}
	case schema.Date:
		day := rapid.SampledFrom([]string{"2026-01-31", "2024-02-29", "1969-12-31", "0001-01-01", "9999-12-31"}).Draw(t, "date")
		return Value{quote(day), must.Get(time.Parse(time.DateOnly, day))(t)}
	default:
		instant := time.UnixMilli(rapid.SampledFrom([]int64{0, -1, 1769851800250, 1769851800251}).Draw(t, "timestamp")).UTC()
		if special || rapid.Bool().Draw(t, "as number") {
			return Value{fmt.Sprint(instant.UnixMilli()), instant}
		}
		return Value{quote(instant.In(time.FixedZone("", 19800)).Format(time.RFC3339Nano)), instant}
	}
}
