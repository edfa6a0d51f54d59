package number

import (
	"fmt"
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
func FloatOf(size int, name string, longDouble Float) (format Float, known bool) {
	x87 := longDouble == Extended
	switch {
	case size == 2 && (strings.Contains(name, "bf") || strings.Contains(name, "kind=3")):
		return Brain, true
	case size == 2:
		return Half, true
	case size == 4:
		return Single, true
	case size == 8:
		return Double, true
	case size == 16 && (name == "__ibm128" || longDouble == DoubleDouble && !strings.Contains(name, "128") && !strings.Contains(name, "64x")):
		return DoubleDouble, true
	case x87 && size == 16 && name == "__unknown__":
		return Quad, false
	case x87 && size >= 10 && size <= 16 && !strings.Contains(name, "128") && !strings.Contains(name, "16"):
		return Extended, true
	}
	return Quad, size == 16 && (longDouble != Float{} || strings.Contains(name, "128"))
}

func (f Float) significandBits() int {
	if f.explicitOne {
		return f.fraction + 1
	}
	return f.fraction
}

func (f Float) bias() int { return 1<<(f.exponent-1) - 1 }

// Precision counts the bits of the significand.
func (f Float) Precision() int { return f.fraction + 1 }

func (f Float) zero() *big.Float { return new(big.Float).SetPrec(uint(f.Precision())) }

// Decode gives the value of bits, or nil for a NaN.
func (f Float) Decode(bits Bits) *big.Float {
	if f == DoubleDouble {
		return decodePair(bits)
	}
	top := bits.Int(128, false)
	top.Rsh(top, uint(f.significandBits()))
	exponent, negative := int(top.Uint64()&(1<<f.exponent-1)), top.Bit(f.exponent) == 1
	if exponent == 1<<f.exponent-1 {
		if bits.Keep(f.fraction) != (Bits{}) {
			return nil
		}
		return f.zero().SetInf(negative)
	}
	significand := bits.Int(f.significandBits(), false)
	if exponent > 0 && !f.explicitOne {
		significand.SetBit(significand, f.fraction, 1)
	}
	value := f.zero().SetInt(significand)
	value.SetMantExp(value, max(exponent, 1)-f.bias()-f.fraction)
	if negative {
		value.Neg(value)
	}
	return value
}

// Encode rounds a value to the nearest that the format has, as IEEE 754 does. nil is a NaN.
func (f Float) Encode(value *big.Float) Bits {
	if f == DoubleDouble {
		return encodePair(value)
	}
	infinite, one := 1<<f.exponent-1, new(big.Int).Lsh(big.NewInt(1), uint(f.fraction))
	significand, exponent := new(big.Int), 0
	if value != nil && value.Sign() != 0 && !value.IsInf() {
		significand, exponent = f.round(value)
	}
	if value == nil || value.IsInf() || exponent >= infinite {
		significand, exponent = one, infinite
		if value == nil {
			significand.SetBit(significand, f.fraction-1, 1)
		}
	}
	if value != nil && value.Signbit() {
		exponent |= 1 << f.exponent
	}
	top := new(big.Int).Lsh(big.NewInt(int64(exponent)), uint(f.significandBits()))
	return FromInt(top.Or(top, significand.SetBit(significand, f.significandBits(), 0)))
}

// round gives the significand, with its leading bit, and the biased exponent of a finite value that is not zero.
func (f Float) round(value *big.Float) (significand *big.Int, exponent int) {
	exponent = max(value.MantExp(nil)-1+f.bias(), 1)
	scaled := new(big.Float).Abs(value)
	scaled.SetMantExp(scaled, f.fraction+f.bias()-exponent)
	// Beside the next power of two there is no room for a fraction, so adding that rounds to a whole number.
	next := new(big.Int).Lsh(big.NewInt(1), uint(f.Precision()))
	significand, _ = new(big.Float).SetPrec(uint(f.Precision()+1)).Add(scaled, new(big.Float).SetInt(next)).Int(nil)
	significand.Sub(significand, next)
	switch {
	case significand.BitLen() > f.Precision():
		return significand.Rsh(significand, 1), exponent + 1
	case significand.BitLen() < f.Precision():
		return significand, 0 // It is subnormal.
	}
	return significand, exponent
}

// workingPrecision is over twice the widest format's, so that rounding again does no harm.
const workingPrecision = 256

// OperateFloat applies one of + - * /, precisely enough to be rounded to any format. nil is a NaN.
func OperateFloat(operator string, x, y *big.Float) *big.Float {
	if x == nil || y == nil {
		return nil
	}
	result := new(big.Float).SetPrec(workingPrecision)
	if operator == "-" {
		operator, y = "+", new(big.Float).Neg(y)
	}
	infinite := x.IsInf() && y.IsInf()
	switch {
	case operator == "+" && (!infinite || x.Sign() == y.Sign()):
		return result.Add(x, y)
	case operator == "*" && (x.Sign()*y.Sign() != 0 || (!x.IsInf() && !y.IsInf())):
		return result.Mul(x, y)
	case operator == "/" && !infinite && (x.Sign() != 0 || y.Sign() != 0):
		return result.Quo(x, y)
	}
	return nil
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
		text = f.wideText(f.Decode(bits))
	}
	return strings.TrimPrefix(strings.ToLower(text), "+")
}

func (f Float) wideText(value *big.Float) string {
	if value == nil {
		return "nan"
	}
	near, _ := value.Float64()
	if value.Sign() == 0 || value.IsInf() || near != 0 && !math.IsInf(near, 0) {
		return value.Text(formFor(near), -1)
	}
	// Text takes time by the square of the exponent, 8 ms for what an unset long double mostly holds. So the digits are those of a number near 1.
	exponent := int(float64(value.MantExp(nil)) * math.Log10(2))
	scaled := OperateFloat("*", value, parse("1e"+strconv.Itoa(-exponent)))
	for digits := 0; ; digits++ {
		mantissa, rest, _ := strings.Cut(scaled.Text('e', digits), "e")
		shift, _ := strconv.Atoi(rest)
		if text := fmt.Sprintf("%se%+d", mantissa, exponent+shift); f.Encode(parse(text)) == f.Encode(value) || digits == f.Precision() {
			return text
		}
	}
}

func parse(text string) *big.Float {
	value, _, _ := big.ParseFloat(text, 10, workingPrecision, big.ToNearestEven)
	return value
}

func decimal(value float64, bitSize int) string {
	return strconv.FormatFloat(value, formFor(value), -1, bitSize)
}

// formFor uses an exponent only where the digits would be hard to count.
func formFor(value float64) byte {
	if size := math.Abs(value); size >= 1e-4 && size < 1e16 {
		return 'f'
	}
	return 'g'
}
