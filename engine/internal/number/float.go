package number

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Float is a binary floating-point format.
type Float struct {
	exponent, fraction int  // Widths in bits.
	explicitOne        bool // The leading bit of the significand is stored.
}

// The formats in use under Linux.
var (
	Half     = Float{exponent: 5, fraction: 10}
	Brain    = Float{exponent: 8, fraction: 7}
	Single   = Float{exponent: 8, fraction: 23}
	Double   = Float{exponent: 11, fraction: 52}
	Extended = Float{exponent: 15, fraction: 63, explicitOne: true}
	Quad     = Float{exponent: 15, fraction: 112}
)

// FloatOf gives the format of a floating-point type. DWARF tells formats of one size apart only by name.
func FloatOf(size int, name string, x87 bool) (format Float, known bool) {
	switch {
	case size == 2 && strings.Contains(name, "bf16"):
		return Brain, true
	case size == 2:
		return Half, true
	case size == 4:
		return Single, true
	case size == 8:
		return Double, true
	case x87 && size >= 10 && size <= 16 && !strings.Contains(name, "128"):
		return Extended, true
	}
	return Quad, size == 16
}

func (f Float) significandBits() int {
	if f.explicitOne {
		return f.fraction + 1
	}
	return f.fraction
}

func (f Float) bias() int { return 1<<(f.exponent-1) - 1 }

// Zero gives a zero that rounds results as the format does.
func (f Float) Zero() *big.Float { return new(big.Float).SetPrec(uint(f.fraction + 1)) }

// Decode gives the value of bits, or nil for a NaN.
func (f Float) Decode(bits Bits) *big.Float {
	top := bits.Int(128, false)
	top.Rsh(top, uint(f.significandBits()))
	exponent, negative := int(top.Uint64()&(1<<f.exponent-1)), top.Bit(f.exponent) == 1
	if exponent == 1<<f.exponent-1 {
		if bits.Keep(f.fraction) != (Bits{}) {
			return nil
		}
		return f.Zero().SetInf(negative)
	}
	significand := bits.Int(f.significandBits(), false)
	if exponent > 0 && !f.explicitOne {
		significand.SetBit(significand, f.fraction, 1)
	}
	value := f.Zero().SetInt(significand)
	value.SetMantExp(value, max(exponent, 1)-f.bias()-f.fraction)
	if negative {
		value.Neg(value)
	}
	return value
}

// Encode rounds a value to the format. It refuses one that would be infinite or subnormal.
func (f Float) Encode(value *big.Float) (bits Bits, fits bool) {
	significand, exponent := new(big.Int), 0
	if value.Sign() != 0 {
		mantissa := new(big.Float)
		exponent = f.Zero().Abs(value).MantExp(mantissa) - 1 + f.bias()
		if value.IsInf() || exponent < 1 || exponent >= 1<<f.exponent-1 {
			return Bits{}, false
		}
		mantissa.SetMantExp(mantissa, f.fraction+1).Int(significand)
		significand.SetBit(significand, f.significandBits(), 0)
	}
	if value.Signbit() {
		exponent |= 1 << f.exponent
	}
	top := big.NewInt(int64(exponent))
	return FromInt(top.Lsh(top, uint(f.significandBits())).Or(top, significand)), true
}

// Text gives the shortest decimal that reads back as bits.
func (f Float) Text(bits Bits) string {
	var text string
	switch f {
	case Single:
		text = decimal(float64(math.Float32frombits(uint32(bits.Low))), 32)
	case Double:
		text = decimal(math.Float64frombits(bits.Low), 64)
	default:
		if text = "nan"; f.Decode(bits) != nil {
			text = f.Decode(bits).Text('g', -1)
		}
	}
	return strings.TrimPrefix(strings.ToLower(text), "+")
}

// decimal uses an exponent only where the digits would be hard to count.
func decimal(value float64, bitSize int) string {
	if size := math.Abs(value); size >= 1e-4 && size < 1e16 {
		return strconv.FormatFloat(value, 'f', -1, bitSize)
	}
	return strconv.FormatFloat(value, 'g', -1, bitSize)
}
