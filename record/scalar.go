package record

import (
	"bytes"
	"encoding/base64"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/text/document"
)

var strictBase64 = base64.StdEncoding.Strict()

// read reports whether a token is a value of a scalar type. For a boolean, whole number, date or
// timestamp it also returns the value: 0 or 1, itself, days or milliseconds since 1970.
func (n *node) read(t token) (value int64, ok bool) {
	isText, isNumber := t.kind == '"', t.kind == '0'
	switch n.kind {
	case booleanKind:
		if t.kind == 't' {
			return 1, true
		}
		return 0, t.kind == 'f'
	case wholeKind:
		if isNumber || isText && isDigits(t.text) {
			value, ok = parseWhole(t.text)
		}
		return value, ok && n.least <= value && value <= n.most
	case floatKind, doubleKind:
		// A short number with no exponent cannot be out of range, so it need not be parsed.
		if isNumber && len(t.text) < 38 && !hasExponent(t.text) {
			return 0, true
		}
		_, ok = n.float(t)
	case decimalKind:
		ok = (isNumber || isText && isNumeral(t.text)) && n.fits(t.text)
	case stringKind:
		ok = isText
	case binaryKind:
		if isText {
			_, err := strictBase64.AppendDecode(make([]byte, 0, 128), t.text)
			ok = err == nil && !bytes.ContainsAny(t.text, "\r\n") // which the decoder skips
		}
	case dateKind:
		if isText {
			return parseDate(t.text)
		}
	case timestampKind:
		if isNumber {
			return parseWhole(t.text)
		} else if isText && !n.inKey {
			return parseInstant(t.text)
		}
	case structKind, arrayKind, mapKind:
	}
	return 0, ok
}

// spelledBy returns the token that an object's name stands for, as a map's key of this type.
func (n *node) spelledBy(name []byte) token {
	switch {
	case n.kind == booleanKind && (string(name) == "true" || string(name) == "false"):
		return token{kind: name[0]}
	case n.kind != stringKind && n.kind != binaryKind && isNumeral(name):
		return token{'0', name}
	}
	return token{'"', name}
}

func isNumeral(b []byte) bool { return len(b) > 0 && numberLength(b) == len(b) }

func isDigits(b []byte) bool { return isNumeral(b) && !hasExponent(b) && bytes.IndexByte(b, '.') < 0 }

func hasExponent(number []byte) bool { return bytes.ContainsAny(number, "eE") }

// parseWhole reads a numeral exactly, and never through a float. 1.0 and 1e3 are whole.
func parseWhole(number []byte) (value int64, ok bool) {
	const safeDigits = 18 // an int64 holds any number of this length
	digits, negative := bytes.CutPrefix(number, []byte("-"))
	simple := len(digits) <= safeDigits
	for i := 0; simple && i < len(digits); i++ {
		simple = isDigit(digits[i])
		value = value*10 + int64(digits[i]-'0')
	}
	if simple && negative {
		return -value, true
	}
	if simple {
		return value, true
	}
	exact, err := document.ParseExact(string(number))
	if err == nil {
		value, err = strconv.ParseInt(exact.String(), 10, 64)
	}
	return value, err == nil
}

func (n *node) float(t token) (float64, bool) {
	bits := 64
	if n.kind == floatKind {
		bits = 32
	}
	special := t.kind == '"' && (string(t.text) == "NaN" || string(t.text) == "Infinity" || string(t.text) == "-Infinity")
	if t.kind != '0' && !special {
		return math.NaN(), false
	}
	f, err := strconv.ParseFloat(string(t.text), bits)
	return f, err == nil
}

// fits reports whether a numeral is a decimal of the node's precision and scale, without rounding.
func (n *node) fits(number []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(number, []byte("-")), []byte("."))
	if len(whole) <= n.precision-n.scale && len(fraction) <= n.scale && !hasExponent(number) {
		return true
	}
	exact, err := document.ParseExact(string(number))
	return err == nil && exact.Exponent >= -n.scale && len(exact.Digits)+exact.Exponent <= n.precision-n.scale
}

// unscaled returns the digits of a decimal that fits.
func (n *node) unscaled(number []byte) *big.Int {
	exact, _ := document.ParseExact(string(number))
	digits, _ := new(big.Int).SetString("0"+exact.Digits+strings.Repeat("0", exact.Exponent+n.scale), 10)
	if exact.Negative {
		digits.Neg(digits)
	}
	return digits
}

func parseDate(b []byte) (days int64, ok bool) {
	const secondsPerDay = 24 * 60 * 60
	t, err := time.Parse(time.DateOnly, string(b))
	return t.Unix() / secondsPerDay, err == nil
}

// parseInstant reads RFC 3339, no finer than milliseconds. It adds checks to Go's parser, which also
// takes a one-digit hour, a comma for the point and an offset of a day, and drops digits past the ninth.
func parseInstant(b []byte) (millis int64, ok bool) {
	const fractionAt, pastMillis = len("2006-01-02T15:04:05"), len("2006-01-02T15:04:05.000")
	if len(b) <= fractionAt || b[13] != ':' || b[fractionAt] == ',' {
		return 0, false
	}
	if b[10] == 't' || b[len(b)-1] == 'z' {
		b = bytes.ToUpper(b)
	}
	var t time.Time
	if t.UnmarshalText(b) != nil {
		return 0, false
	}
	for i := fractionAt + 1; b[fractionAt] == '.' && isDigit(b[i]); i++ {
		if i >= pastMillis && b[i] != '0' {
			return 0, false
		}
	}
	offset := b[len(b)-len("07:00"):]
	offsetInRange := b[len(b)-1] == 'Z' || string(offset[:2]) < "24" && offset[3] < '6'
	return t.UnixMilli(), offsetInRange
}
