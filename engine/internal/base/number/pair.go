package number

import (
	"math"
	"math/big"
)

// DoubleDouble is IBM's long double: the sum of two doubles, the larger first in little-endian memory.
var DoubleDouble = Float{exponent: 11, fraction: 105}

func decodePair(bits Bits) *big.Float {
	large, small := math.Float64frombits(bits.Low), math.Float64frombits(bits.High)
	switch {
	case math.IsNaN(large), !math.IsInf(large, 0) && (math.IsNaN(small) || math.IsInf(small, 0)):
		return nil
	case math.IsInf(large, 0), small == 0:
		return DoubleDouble.zero().SetFloat64(large)
	}
	return DoubleDouble.zero().Add(big.NewFloat(large), big.NewFloat(small))
}

func encodePair(value *big.Float) Bits {
	if value == nil {
		return Bits{Low: math.Float64bits(math.NaN())}
	}
	large, _ := value.Float64()
	var small float64
	if !math.IsInf(large, 0) {
		small, _ = new(big.Float).SetPrec(value.Prec()+64).Sub(value, big.NewFloat(large)).Float64()
	}
	return Bits{Low: math.Float64bits(large), High: math.Float64bits(small)}
}
