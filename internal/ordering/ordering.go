// Package ordering has the rule by which one of a key's records wins. An ordering value is turned into bytes
// that sort as the values do. Null has no bytes, and so comes first.
package ordering

import (
	"bytes"
	"encoding/binary"
	"math/big"
)

// Wins reports whether a record takes the place of an earlier one. It does so on a tie.
func Wins(later, earlier []byte) bool { return bytes.Compare(later, earlier) >= 0 }

// notNull starts each value, so that even an empty text follows null.
const notNull = 1

// AppendWhole appends a whole number.
func AppendWhole(out []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(append(out, notNull), uint64(n)^1<<63)
}

// AppendText appends a text, which sorts by its bytes.
func AppendText(out, text []byte) []byte { return append(append(out, notNull), text...) }

// AppendDecimal appends a decimal's digits. The largest, with 38, fits 127 bits, and one that does not counts as null.
func AppendDecimal(out []byte, unscaled *big.Int) []byte {
	if unscaled.BitLen() > 127 {
		return out
	}
	positive := new(big.Int).Lsh(big.NewInt(1), 127)
	positive.Add(positive, unscaled)
	return append(append(out, notNull), positive.FillBytes(make([]byte, 16))...)
}
