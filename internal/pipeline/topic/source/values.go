package source

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/text/decimal"
)

// A Verdict says how a record's value compares with a table's.
type Verdict uint8

// The verdicts.
const (
	Same Verdict = iota
	Different
	// Unknown is for a value that is no scalar, or that Debezium has no fixed way to send, such as an infinite date.
	Unknown
)

// Compare compares a value as Postgres prints it, or nil for null, with one that a record has.
// A connector's modes are not known, so the record may have it as any of them would send it.
func (c Column) Compare(printed []byte, sent codec.Value) Verdict {
	switch {
	case c.IsArray || sent.Kind == codec.Composite:
		return Unknown
	case printed == nil || sent.Kind == codec.Null:
		return verdict(printed == nil && sent.Kind == codec.Null)
	}
	var scratch [64]byte
	text := sent.AppendText(scratch[:0])
	if string(text) == string(printed) {
		return Same
	}
	return c.compareTexts(string(printed), string(text), sent.Type)
}

func (c Column) compareTexts(printed, sent string, as codec.Type) Verdict {
	switch {
	case c.Type == "float4":
		return sameFloat(printed, sent, 32)
	case c.Type == "float8" && as.Kind == codec.Float32: // from before the column was widened
		narrow, _ := strconv.ParseFloat(sent, 32)
		return sameFloat(printed, strconv.FormatFloat(narrow, 'g', -1, 64), 64)
	case c.Type == "float8", c.isDecimal() && (as.Kind == codec.Float64 || as.Kind == codec.Digits):
		return sameFloat(printed, sent, 64)
	case c.Type == "hstore" && as.Kind == codec.Text:
		return sameHstore(printed, sent)
	case c.Type == "tstzrange":
		return sameRange(printed, sent)
	case c.Type == "interval":
		return sameInterval(printed, sent)
	}
	spellings := c.spellings(printed, as)
	if len(spellings) == 0 {
		return Unknown
	}
	return verdict(slices.Contains(spellings, sent))
}

func verdict(isSame bool) Verdict {
	if isSame {
		return Same
	}
	return Different
}

// KeyText returns the text that a row's value has in the topic's keys. sample is the same column of one of those keys, and shows how it is sent.
func (c Column) KeyText(printed []byte, sample codec.Value) []byte {
	if printed == nil || c.Type == "int4" || c.Type == "int8" || c.Type == "uuid" { // as most keys are
		return printed
	}
	spellings := c.spellings(string(printed), sample.Type)
	// A text does not say which of a connector's modes made it, but its characters mostly do.
	isMadeOf := func(characters string) bool {
		return sample.Kind == codec.Text && len(sample.Bytes) > 0 && strings.Trim(string(sample.Bytes), characters) == ""
	}
	switch {
	case len(spellings) == 0, c.isDecimal() && isMadeOf("-.0123456789"):
		return printed
	case c.Type == "bytea" && isMadeOf("0123456789abcdef"):
		return printed[len(`\x`):]
	}
	return []byte(spellings[0])
}

func (c Column) isDecimal() bool { return c.Type == "numeric" || c.Type == "money" }

// spellings returns the texts that a value of some type may have for what Postgres prints. That of Debezium's
// default mode comes first. There are none if the value has no fixed spelling.
func (c Column) spellings(printed string, as codec.Type) []string {
	switch c.Type {
	case "bool":
		return []string{strconv.FormatBool(printed == "t")}
	case "float4", "float8":
		return []string{codec.PlainDigits(printed)}
	case "numeric", "money":
		return c.decimalSpellings(printed, as)
	case "bytea":
		decoded, _ := hex.DecodeString(strings.TrimPrefix(printed, `\x`)) // which is how the session prints it
		return bytesSpellings(decoded)
	case "bit", "varbit":
		return bitSpellings(printed, as)
	case "date", "time", "timetz", "timestamp", "timestamptz":
		return c.timeSpellings(printed, as)
	case "text", "varchar", "bpchar", "int2", "int4", "int8", "uuid":
		return []string{printed}
	}
	if as.Kind == codec.Binary { // as Debezium sends a type that it does not know
		return bytesSpellings([]byte(printed))
	}
	return append([]string{printed}, bytesSpellings([]byte(printed))...)
}

func bytesSpellings(b []byte) []string {
	return []string{base64.StdEncoding.EncodeToString(b), base64.URLEncoding.EncodeToString(b), hex.EncodeToString(b)}
}

func (c Column) decimalSpellings(printed string, as codec.Type) []string {
	unscaled, isFinite := new(big.Int).SetString(strings.Replace(printed, ".", "", 1), 10)
	switch {
	case as.Kind != codec.Text:
		return []string{codec.PlainDigits(printed)}
	case !isFinite:
		return []string{map[string]string{"NaN": "NAN", "Infinity": "POSITIVE_INFINITY", "-Infinity": "NEGATIVE_INFINITY"}[printed]}
	}
	return []string{base64.StdEncoding.EncodeToString(decimal.Bytes(unscaled)), codec.PlainDigits(printed)}
}

// bitSpellings has the bits' bytes with the least first. Debezium leaves out the zeros at their end, or fills a fixed length.
func bitSpellings(printed string, as codec.Type) (spellings []string) {
	if as.Kind == codec.Boolean {
		return []string{strconv.FormatBool(printed == "1")}
	}
	number, _ := new(big.Int).SetString("0"+printed, 2)
	for _, b := range [][]byte{number.FillBytes(make([]byte, (len(printed)+7)/8)), number.Bytes()} {
		slices.Reverse(b)
		spellings = append(spellings, base64.StdEncoding.EncodeToString(b))
	}
	return spellings
}

func sameFloat(printed, sent string, bits int) Verdict {
	a, errA := strconv.ParseFloat(printed, bits)
	b, errB := strconv.ParseFloat(sent, bits)
	return verdict(errA == nil && errB == nil && (a == b || math.IsNaN(a) && math.IsNaN(b)))
}

func sameHstore(printed, sent string) Verdict {
	var want, got pgtype.Hstore
	if want.Scan(printed) != nil {
		return Unknown
	}
	return verdict(json.Unmarshal([]byte(sent), &got) == nil && reflect.DeepEqual(want, got))
}
