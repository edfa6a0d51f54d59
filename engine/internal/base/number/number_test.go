package number

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine/internal/base/binread"
)

func TestIntegersSurviveEveryForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, format := rapid.IntRange(1, 16).Draw(t, "size"), binread.Format{BigEndian: rapid.Bool().Draw(t, "big-endian")}
		bits := Bits{rapid.Uint64().Draw(t, "low"), rapid.Uint64().Draw(t, "high")}.Keep(8 * size)
		signed := bits.Int(8*size, true)
		if Read(bits.Bytes(size, format), format) != bits || FromInt(signed).Keep(8*size) != bits || (size <= 8 && signed.Int64() != binread.SignExtend(bits.Low, 8*size)) {
			t.Fatalf("%x changed", bits)
		}
	})
}

func TestFloatsAgreeWithGos(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		if got, _ := Double.Decode(Bits{Low: math.Float64bits(f)}).Float64(); got != f {
			t.Fatalf("%g is decoded as %g", f, got)
		}
		if bits := Single.Encode(big.NewFloat(f)); uint32(bits.Low) != math.Float32bits(float32(f)) {
			t.Fatalf("%g is rounded to %x", f, bits)
		}
		for _, wider := range []Float{Extended, Quad} {
			if bits := wider.Encode(big.NewFloat(f)); wider.Decode(bits).Cmp(big.NewFloat(f)) != 0 {
				t.Fatalf("%g becomes %x", f, bits)
			}
		}
	})
}

func TestFloatArithmeticIsTheMachines(t *testing.T) {
	special := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat64, math.SmallestNonzeroFloat64, 0x1p-1022, 0.5})
	floats := rapid.OneOf(special, rapid.Float64(), rapid.Map(rapid.Uint64(), math.Float64frombits))
	rapid.Check(t, func(t *rapid.T) {
		x, y := floats.Draw(t, "x"), floats.Draw(t, "y")
		for operator, want := range map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y} {
			bits := Double.Encode(OperateFloat(operator, Double.Decode(Bits{Low: math.Float64bits(x)}), Double.Decode(Bits{Low: math.Float64bits(y)})))
			if bits.Low != math.Float64bits(want) && (!math.IsNaN(want) || Double.Decode(bits) != nil) {
				t.Fatalf("%g %s %g is %x, not %g", x, operator, y, bits.Low, want)
			}
		}
	})
}

func TestFloatText(t *testing.T) {
	for _, c := range []struct {
		format Float
		bits   Bits
		want   string
	}{
		{Half, Bits{Low: 0x3e00}, "1.5"}, {Half, Bits{Low: 0xfc00}, "-inf"}, {Brain, Bits{Low: 0x4020}, "2.5"}, {Single, Bits{Low: 0x7fc00000}, "nan"},
		{Double, Bits{Low: 1 << 63}, "-0"}, {Double, Bits{Low: math.Float64bits(1e15)}, "1000000000000000"}, {Double, Bits{Low: math.Float64bits(1e100)}, "1e+100"},
		{Extended, Bits{0xc000000000000000, 0x3fff}, "1.5"}, {Extended, Bits{1 << 63, 0x7fff}, "inf"}, {Extended, Bits{3 << 62, 0x7fff}, "nan"},
		{Extended, Bits{0xc000000000000000, 0xdead_0000_3fff}, "1.5"}, // Its padding holds anything.
		{Quad, Bits{0, 0xbfff800000000000}, "-1.5"},
		{Extended, Bits{Low: 1}, "4e-4951"}, {Extended, Bits{1<<64 - 1, 0x7ffe}, "1.189731495357231765e+4932"}, // LDBL_TRUE_MIN and LDBL_MAX
	} {
		if got := c.format.Text(c.bits); got != c.want {
			t.Errorf("%x is %s, want %s", c.bits, got, c.want)
		}
	}
}

func TestWideTextIsThatOfMathBig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		exponent := uint64(0x3fff + rapid.IntRange(-1500, 1500).Draw(t, "exponent") + 0x8000*rapid.IntRange(0, 1).Draw(t, "sign"))
		bits := Bits{rapid.Uint64Min(1<<63+1).Draw(t, "significand"), exponent}
		got, want := parse(Extended.Text(bits)), Extended.Decode(bits)
		if Extended.Encode(got) != bits || len(got.Text('e', -1)) > len(want.Text('e', -1)) {
			t.Fatalf("%x is %s, want %s", bits, Extended.Text(bits), want.Text('g', -1))
		}
	})
}
