// Package codec decodes the keys and values of Kafka's records: Confluent's Avro, and Kafka Connect's JSON with or
// without its schema. It gives each as a flat row, and takes Debezium's out of its envelope.
package codec

import (
	"bytes"
	"encoding/base64"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/ordering"
	"github.com/streamschema/registry/internal/text/decimal"
)

// A Kind says where a [Value] is held, and what it means.
type Kind uint8

// The kinds.
const (
	Null    Kind = iota
	Boolean      // Number is 0 or 1
	Whole        // in Number
	Float32      // Number has its bits, as those of a float64
	Float64
	Digits    // Bytes has a JSON number
	Text      // in Bytes
	Binary    // in Bytes
	Decimal   // Bytes has its digits, as a big-endian two's complement
	Date      // Number counts days since 1970
	Clock     // Number counts from midnight
	Instant   // Number counts from 1970
	Composite // Bytes has it as it was encoded
)

// A Type is a kind with its scale: how many digits a decimal or a number of seconds has after the point.
type Type struct {
	Kind  Kind
	Scale int32
}

// A Value is that of one column. Its bytes are valid as long as the record's are.
type Value struct {
	Type
	Number int64
	Bytes  []byte
}

// The layouts of times, in a value's text.
const (
	ClockLayout   = "15:04:05.999999999"
	InstantLayout = time.RFC3339Nano
)

// AppendText appends a value's text. Equal values have one text, whatever their width, scale or format, and even
// if one is a number and the other its digits. So a key keeps its text through a change of type.
func (v *Value) AppendText(out []byte) []byte {
	switch v.Kind {
	case Null:
		return append(out, "null"...)
	case Boolean:
		return strconv.AppendBool(out, v.Number != 0)
	case Whole:
		return strconv.AppendInt(out, v.Number, 10)
	case Float32:
		return strconv.AppendFloat(out, math.Float64frombits(uint64(v.Number)), 'f', -1, 32)
	case Float64:
		return strconv.AppendFloat(out, math.Float64frombits(uint64(v.Number)), 'f', -1, 64)
	case Digits:
		return append(out, PlainDigits(string(v.Bytes))...)
	case Text:
		return append(out, v.Bytes...)
	case Decimal:
		return append(out, decimalText(decimal.FromBytes(v.Bytes), v.Scale)...)
	case Date:
		return time.Unix(v.Number*24*60*60, 0).UTC().AppendFormat(out, time.DateOnly)
	case Clock:
		return v.time().AppendFormat(out, ClockLayout)
	case Instant:
		return v.time().AppendFormat(out, InstantLayout)
	default:
		return base64.StdEncoding.AppendEncode(out, v.Bytes)
	}
}

func (v *Value) time() time.Time {
	perSecond := int64(math.Pow10(int(v.Scale)))
	return time.Unix(v.Number/perSecond, v.Number%perSecond*(1e9/perSecond)).UTC()
}

// PlainDigits returns a number with no exponent, and no zeros at the end of its fraction.
func PlainDigits(number string) string {
	if f, err := strconv.ParseFloat(number, 64); err == nil && strings.ContainsAny(number, "eE") {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// longestScale is Postgres's. A record may claim any, and each digit takes memory.
const longestScale = 16383

func decimalText(unscaled *big.Int, scale int32) string {
	if scale > longestScale || scale < -longestScale {
		return unscaled.String() + "e" + strconv.Itoa(-int(scale))
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(scale, -scale))), nil)
	if scale <= 0 {
		return unscaled.Mul(unscaled, power).String()
	}
	return PlainDigits(new(big.Rat).SetFrac(unscaled, power).FloatString(int(scale)))
}

// Equal reports whether two values have one text.
func (v *Value) Equal(other *Value) bool {
	if v.Type == other.Type && v.Number == other.Number && bytes.Equal(v.Bytes, other.Bytes) {
		return true
	}
	return (v.Kind == Null) == (other.Kind == Null) && bytes.Equal(v.AppendText(nil), other.AppendText(nil))
}

// IsTrue reports whether a deletion field's value marks a delete. Flattening writes it as a text.
func (v *Value) IsTrue() bool {
	return v.Kind == Boolean && v.Number != 0 || v.Kind == Text && string(v.Bytes) == "true"
}

// AppendOrder appends an ordering field's value. One of a kind that cannot order counts as null.
func (v *Value) AppendOrder(out []byte) []byte {
	switch v.Kind {
	case Whole, Date, Clock:
		return ordering.AppendWhole(out, v.Number)
	case Instant:
		return ordering.AppendWhole(out, v.time().UnixMicro())
	case Decimal:
		return ordering.AppendDecimal(out, decimal.FromBytes(v.Bytes))
	case Text:
		if instant, err := time.Parse(time.RFC3339, string(v.Bytes)); err == nil { // as Debezium sends a timestamptz
			return ordering.AppendWhole(out, instant.UnixMicro())
		}
		return ordering.AppendText(out, v.Bytes)
	default:
		return out
	}
}

// timeTypes has the types of counts of time, by the names that Avro, Kafka Connect and Debezium give them.
var timeTypes = map[string]Type{
	"date": {Date, 0}, "time-millis": {Clock, 3}, "time-micros": {Clock, 6},
	"timestamp-millis": {Instant, 3}, "timestamp-micros": {Instant, 6}, "timestamp-nanos": {Instant, 9},
	"local-timestamp-millis": {Instant, 3}, "local-timestamp-micros": {Instant, 6}, "local-timestamp-nanos": {Instant, 9},

	"org.apache.kafka.connect.data.Date": {Date, 0}, "org.apache.kafka.connect.data.Time": {Clock, 3}, "org.apache.kafka.connect.data.Timestamp": {Instant, 3},

	"io.debezium.time.Date": {Date, 0},
	"io.debezium.time.Time": {Clock, 3}, "io.debezium.time.MicroTime": {Clock, 6}, "io.debezium.time.NanoTime": {Clock, 9},
	"io.debezium.time.Timestamp": {Instant, 3}, "io.debezium.time.MicroTimestamp": {Instant, 6}, "io.debezium.time.NanoTimestamp": {Instant, 9},
}

// wholeType returns that of a whole number, by the first of its names that has a meaning.
func wholeType(names ...string) Type {
	for _, name := range names {
		if t, ok := timeTypes[name]; ok {
			return t
		}
	}
	return Type{Kind: Whole}
}

// variableDecimal is the name of Debezium's struct for a numeric with no fixed scale.
const variableDecimal = "io.debezium.data.VariableScaleDecimal"
