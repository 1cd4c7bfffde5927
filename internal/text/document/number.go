package document

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a number, so that no reader is asked to expand 1e999999999.
const (
	maxNumberLength = 100
	maxExponent     = 999
)

// ErrNumberLimit is returned for a number that is too long, too large or too small.
var ErrNumberLimit = fmt.Errorf("a number may have %d characters, and an exponent up to %d", maxNumberLength, maxExponent)

// IsNumber reports whether s is exactly a JSON number.
func IsNumber(s string) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return s != "" && (s[0] == '-' || isDigit(s[0])) && isDigit(s[len(s)-1]) && jsontext.Value(s).IsValid()
}

// Exact is a number's exact value: Digits × 10^Exponent. Equal numbers are equal structs.
type Exact struct {
	Negative bool
	Digits   string // no zero at either end; empty for zero
	Exponent int
}

// ParseExact takes a JSON number apart.
func ParseExact(number string) (Exact, error) {
	if len(number) > maxNumberLength {
		return Exact{}, ErrNumberLimit
	}
	var x Exact
	number, x.Negative = strings.CutPrefix(number, "-")
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		var err error
		x.Exponent, err = strconv.Atoi(number[e+1:])
		if err != nil || x.Exponent > maxExponent || x.Exponent < -maxExponent {
			return Exact{}, ErrNumberLimit
		}
		number = number[:e]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	x.Digits = strings.TrimRight(digits, "0")
	if x.Digits == "" {
		return Exact{}, nil
	}
	x.Exponent += len(digits) - len(x.Digits) - len(fraction)
	return x, nil
}

// CanonicalNumber returns the one spelling of a JSON number's value. Fingerprints depend on it.
func CanonicalNumber(number string) (string, error) {
	x, err := ParseExact(number)
	if err != nil {
		return "", err
	}
	canonical := x.String()
	if canonical != number {
		// What is stored must be readable again.
		if _, err := ParseExact(canonical); err != nil {
			return "", err
		}
	}
	return canonical, nil
}

// String spells x plainly, unless that takes more than 20 zeros of padding or is too long; then
// it uses scientific notation.
func (x Exact) String() string {
	const maxPadding = 20
	if x.Digits == "" {
		return "0"
	}
	sign := ""
	if x.Negative {
		sign = "-"
	}
	point := len(x.Digits) + x.Exponent // how many digits stand left of the point
	if x.Exponent <= maxPadding && -point <= maxPadding {
		var plain string
		switch {
		case x.Exponent >= 0:
			plain = x.Digits + strings.Repeat("0", x.Exponent)
		case point > 0:
			plain = x.Digits[:point] + "." + x.Digits[point:]
		default:
			plain = "0." + strings.Repeat("0", -point) + x.Digits
		}
		if len(sign)+len(plain) <= maxNumberLength {
			return sign + plain
		}
	}
	mantissa := strings.TrimSuffix(x.Digits[:1]+"."+x.Digits[1:], ".")
	return sign + mantissa + "e" + strconv.Itoa(point-1)
}
