package pull

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// constant matches an expression as Postgres prints a lone constant: a number, a boolean or a quoted
// text, which may be cast. It matches nothing that Postgres would have to compute.
var constant = regexp.MustCompile(`^(?:\(?(-?[0-9][0-9.e+-]*|true|false)\)?|'((?:[^']|'')*)'|(ARRAY\[\]))(?:::[\pL\pN_ ."\[\](),]+)?$`)

// defaultText returns, as Postgres prints values, what rows from before a column have in it or else its
// constant default.
func (c *column) defaultText() (string, bool) {
	if missing, ok := elementsOf(c.Missing); ok && len(missing) == 1 && missing[0] != nil {
		return *missing[0], true
	}
	parts := constant.FindStringSubmatch(c.Default)
	switch {
	case parts == nil || c.Generated != "":
		return "", false
	case parts[3] != "":
		return "{}", true
	}
	return parts[1] + strings.ReplaceAll(parts[2], "''", "'"), true
}

// elementsOf reads an array of one dimension.
func elementsOf(array string) (elements []*string, ok bool) {
	var parsed pgtype.Array[*string]
	err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(array), &parsed)
	return parsed.Elements, err == nil && parsed.Valid && len(parsed.Dims) <= 1
}

// withDefault gives a required field its column's default, if that is a value which a record can have.
func withDefault(f schema.FieldSchema, c *column, typeName string) schema.FieldSchema {
	printed, ok := c.defaultText()
	if !ok || f.Nullable || strings.HasSuffix(typeName, "hstore") { // which is sent as JSON, and not as it is printed
		return f
	}
	given := f
	if value := recordValue(printed, f); value != nil {
		given.Metadata, _ = fieldmeta.With(f.Metadata, fieldmeta.Default, value) // if it fails, there is no default
	}
	if compat.DefaultOf(given) == nil {
		return f
	}
	return given
}

// recordValue returns a value as a record has it, or nil. The caller checks the result.
func recordValue(printed string, f schema.FieldSchema) jsontext.Value {
	encoding := convert.EncodingOf(f)
	switch t := f.Type.(type) {
	case schema.Array:
		return arrayValue(printed, t.Items)
	case schema.Decimal:
		return jsontext.Value(strings.NewReplacer("$", "", ",", "").Replace(printed)) // as money has them
	}
	switch {
	case f.Type == schema.Timestamp:
		return timeValue(printed, time.Time.UnixMilli, time.DateTime, time.DateTime+"Z07")
	case encoding == "time-millis":
		return timeValue(printed, func(t time.Time) int64 { return sinceMidnight(t).Milliseconds() }, time.TimeOnly)
	case encoding == "time-micros":
		return timeValue(printed, func(t time.Time) int64 { return sinceMidnight(t).Microseconds() }, time.TimeOnly)
	case encoding != "":
		return nil
	case f.Type == schema.Boolean:
		value, _ := strconv.ParseBool(printed)
		return jsonOf(value)
	case f.Type == schema.Binary:
		digits, isHex := strings.CutPrefix(printed, `\x`)
		if value, err := hex.DecodeString(digits); isHex && err == nil {
			return jsonOf(value)
		}
		return nil
	case f.Type == schema.String || f.Type == schema.Date || jsontext.Value(printed).Kind() != '0' || !jsontext.Value(printed).IsValid():
		return jsonOf(printed) // which for a number is NaN or an infinity
	}
	return jsontext.Value(printed)
}

func jsonOf[T bool | string | []byte | int64 | []jsontext.Value](value T) jsontext.Value {
	written, _ := json.Marshal(value) // which fails only for what is no value, and then gives nil
	return written
}

func arrayValue(printed string, items schema.FieldSchema) jsontext.Value {
	elements, ok := elementsOf(printed)
	if !ok {
		return nil
	}
	values := make([]jsontext.Value, len(elements))
	for i, element := range elements {
		if element == nil {
			values[i] = jsontext.Value("null")
		} else if values[i] = recordValue(*element, items); values[i] == nil {
			return nil
		}
	}
	return jsonOf(values)
}

func timeValue(printed string, count func(time.Time) int64, layouts ...string) jsontext.Value {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, printed); err == nil {
			return jsonOf(count(t))
		}
	}
	return nil
}

func sinceMidnight(t time.Time) time.Duration { return t.Sub(t.Truncate(24 * time.Hour)) }
