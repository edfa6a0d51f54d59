// Package number decodes the target's numbers that Go has no type for: integers of up to 128 bits,
// and floating-point formats from half precision to the x87's and binary128.
package number

import (
	"math/big"

	"cairn/engine/internal/base/binread"
)

// Bits is up to 128 bits of a number.
type Bits struct{ Low, High uint64 }

// Read decodes all of b, or its low sixteen bytes.
func Read(b []byte, format binread.Format) Bits {
	switch {
	case len(b) <= 8:
		return Bits{Low: format.Uint(b)}
	case format.BigEndian:
		return Bits{format.Uint(b[len(b)-8:]), format.Uint(b[:len(b)-8])}
	}
	return Bits{format.Uint(b[:8]), format.Uint(b[8:])}
}

// Bytes encodes the low size bytes.
func (b Bits) Bytes(size int, format binread.Format) []byte {
	switch {
	case size <= 8:
		return format.Encode(b.Low, size)
	case format.BigEndian:
		return append(format.Encode(b.High, size-8), format.Encode(b.Low, 8)...)
	}
	return append(format.Encode(b.Low, 8), format.Encode(b.High, size-8)...)
}

// Keep clears all but the low width bits.
func (b Bits) Keep(width int) Bits {
	return Bits{b.Low & (1<<min(width, 64) - 1), b.High & (1<<min(max(width-64, 0), 64) - 1)}
}

// Int reads the low width bits as an integer.
func (b Bits) Int(width int, signed bool) *big.Int {
	b = b.Keep(width)
	n := new(big.Int).SetUint64(b.High)
	n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(b.Low))
	if signed && width > 0 && n.Bit(width-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(width)))
	}
	return n
}

// FromInt gives the low 128 bits of n in two's complement.
func FromInt(n *big.Int) Bits {
	word := new(big.Int).SetUint64(1<<64 - 1)
	high := new(big.Int).Rsh(n, 64)
	return Bits{new(big.Int).And(n, word).Uint64(), high.And(high, word).Uint64()}
}

// Operate applies one of C's operators + - * / % & | ^ << >> to x, in place. A divisor must not be zero.
func Operate(operator string, x, y *big.Int) *big.Int {
	switch operator {
	case "+":
		return x.Add(x, y)
	case "-":
		return x.Sub(x, y)
	case "*":
		return x.Mul(x, y)
	case "/":
		return x.Quo(x, y)
	case "%":
		return x.Rem(x, y)
	case "&":
		return x.And(x, y)
	case "|":
		return x.Or(x, y)
	case "^":
		return x.Xor(x, y)
	case "<<":
		return x.Lsh(x, uint(min(y.Uint64(), 128)))
	}
	return x.Rsh(x, uint(min(y.Uint64(), 128)))
}

// Named is one of an enumeration's values.
type Named struct {
	Name  string
	Value Bits
}
