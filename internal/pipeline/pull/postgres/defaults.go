package postgres

import (
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/schema"
)

// constant matches an expression as Postgres prints a lone constant: a number, a boolean or a quoted
// text, which may be cast. It matches nothing that Postgres would have to compute.
var constant = regexp.MustCompile(`^(?:\(?(-?[0-9][0-9.e+-]*|true|false)\)?|'((?:[^']|'')*)'|(ARRAY\[\]))(?:::([\pL\pN_ ."\[\](),]+))?$`)

// defaultText returns the column's value in rows that are older than it, or else its constant default.
// The text is as Postgres prints a value.
func (c *column) defaultText(isTime bool) (string, bool) {
	printed, isConstant := c.constantDefault()
	missing, ok := elementsOf(c.Missing)
	switch {
	case !ok || len(missing) != 1 || missing[0] == nil:
		return printed, isConstant
	case call.MatchString(c.Default) || isTime && !isConstant: // such as now(), which was another in each database
		return "", false
	}
	return *missing[0], true
}

// constantDefault returns the column's default, and reports whether that is a constant.
func (c *column) constantDefault() (string, bool) {
	parts := constant.FindStringSubmatch(c.Default)
	if parts == nil || c.Generated != "" {
		return "", false
	}
	bare, quoted, emptyArray, cast := parts[1], parts[2], parts[3], parts[4]
	// A cast to a length or a scale may cut the value, and one of a fraction may round it.
	mayChange := strings.Contains(cast, "(") || cast != "" && strings.Contains(bare, ".")
	switch {
	case emptyArray != "":
		return "{}", true
	case mayChange && cast != c.TypeSQL:
		return "", false
	}
	return bare + strings.ReplaceAll(quoted, "''", "'"), true
}

// elementsOf reads an array of one dimension.
func elementsOf(array string) (elements []*string, ok bool) {
	var parsed pgtype.Array[*string]
	err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(array), &parsed)
	return parsed.Elements, err == nil && parsed.Valid && len(parsed.Dims) <= 1
}

// withDefault gives a required field its column's default, if that is a value which a record can have.
func (m typeMapper) withDefault(f schema.FieldSchema, c *column) schema.FieldSchema {
	t, modifier := m.scalar(c.Type, c.Modifier)
	isTime := t.Name == "date" || strings.HasPrefix(t.Name, "time")
	printed, ok := c.defaultText(isTime)
	isRecoded := f.Type == schema.String && (isTime || t.Name == "bytea" || t.Name == "interval" || t.Name == "money") // by one of the connector's modes
	if !ok || f.Nullable || isRecoded {
		return f
	}
	f, _ = mapping.WithDefault(f, recordValue(printed, f, scalar{t.Name, modifier}))
	return f
}

// A scalar is the type of a column or of its items, past any domains.
type scalar struct {
	name     string
	modifier int32
}

// recordValue returns a value as a record has it, or nil. The caller checks the result.
func recordValue(printed string, f schema.FieldSchema, of scalar) jsontext.Value {
	encoding := mapping.EncodingOf(f)
	switch t := f.Type.(type) {
	case schema.Array:
		return arrayValue(printed, t.Items, of)
	case schema.Decimal:
		return jsontext.Value(strings.NewReplacer("$", "", ",", "").Replace(printed)) // money is printed with both
	}
	switch {
	case of.name == "hstore" || of.name == "timetz": // which are not sent as they are printed
		return nil
	case of.name == "timestamptz": // the zone is required, or the value would depend on the session's
		return of.timeValue(printed, time.DateTime+"Z07", time.Time.UnixMilli)
	case of.name == "timestamp":
		return of.timeValue(printed, time.DateTime, time.Time.UnixMilli)
	case encoding == "time-millis":
		return of.timeValue(printed, time.TimeOnly, func(t time.Time) int64 { return sinceMidnight(t).Milliseconds() })
	case encoding == "time-micros":
		return of.timeValue(printed, time.TimeOnly, func(t time.Time) int64 { return sinceMidnight(t).Microseconds() })
	case encoding != "":
		return nil
	case of.name == "bpchar": // whose modifier is its length, after a header of 4
		return jsonOf(printed + strings.Repeat(" ", max(int(of.modifier)-4-utf8.RuneCountInString(printed), 0)))
	case f.Type == schema.Boolean:
		if value, err := strconv.ParseBool(printed); err == nil {
			return jsonOf(value)
		}
		return nil
	case f.Type == schema.Binary:
		digits, isHex := strings.CutPrefix(printed, `\x`)
		if value, err := hex.DecodeString(digits); isHex && err == nil {
			return jsonOf(value)
		}
		return nil
	case f.Type == schema.String || f.Type == schema.Date || jsontext.Value(printed).Kind() != '0' || !jsontext.Value(printed).IsValid():
		return jsonOf(printed) // records have NaN and the infinities as strings too
	}
	return jsontext.Value(printed)
}

func jsonOf[T bool | string | []byte | int64 | []jsontext.Value](value T) jsontext.Value {
	written, _ := json.Marshal(value) // a failure gives nil, which means no default
	return written
}

func arrayValue(printed string, items schema.FieldSchema, of scalar) jsontext.Value {
	elements, ok := elementsOf(printed)
	if !ok {
		return nil
	}
	values := make([]jsontext.Value, len(elements))
	for i, element := range elements {
		if element == nil {
			values[i] = jsontext.Value("null")
		} else if values[i] = recordValue(*element, items, of); values[i] == nil {
			return nil
		}
	}
	return jsonOf(values)
}

// timeValue returns nil for a time with more digits than the type keeps, which Postgres would round.
func (s scalar) timeValue(printed, layout string, count func(time.Time) int64) jsontext.Value {
	t, err := time.Parse(layout, printed)
	if err != nil || s.modifier >= 0 && t.Nanosecond()%int(math.Pow10(9-int(s.modifier))) != 0 {
		return nil
	}
	return jsonOf(count(t))
}

func sinceMidnight(t time.Time) time.Duration { return t.Sub(t.Truncate(24 * time.Hour)) }
