// Package decimal has a decimal's digits as Avro and Kafka Connect write them: a big-endian two's complement.
package decimal

import "math/big"

// Bytes returns x in the fewest bytes, as Java's BigInteger does. It changes x.
func Bytes(x *big.Int) []byte {
	negative := x.Sign() < 0
	if negative {
		x.Not(x)
	}
	out := x.FillBytes(make([]byte, x.BitLen()/8+1))
	for i := 0; negative && i < len(out); i++ {
		out[i] = ^out[i]
	}
	return out
}

// FromBytes undoes [Bytes].
func FromBytes(b []byte) *big.Int {
	x := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return x
}
