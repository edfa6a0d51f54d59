package python

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
)

const (
	digitBits, digitSize = 30, 4
	// longestNumeral is how many decimal digits a line shows. Python's own repr refuses more.
	longestNumeral = 4300
	// mostDigits bounds the int that is turned into decimal at all, which takes more than linear time. It is 1.2 million decimal digits.
	mostDigits = 1 << 17
)

// digits finds the digits of an int, the least first.
func (r *reader) digits(o object) (at arch.Addr, count uint64, negative bool) {
	record := r.At(o.addr, "PyLongObject")
	if r.minor >= 12 {
		const signBits, minus, flagBits = 3, 2, 3
		tag := record.Uint("long_value.lv_tag")
		at, count, negative = record.Place("long_value.ob_digit"), tag>>flagBits, tag&signBits == minus
	} else {
		size := record.As("PyVarObject").Int("ob_size")
		at, count, negative = record.Place("ob_digit"), uint64(max(size, -size)), size < 0
	}
	if count > maxItems || o.class == nil || o.class.itemSize != digitSize {
		r.Fail(errCorrupt)
		count = 0
	}
	return at, count, negative
}

// bigInt reads an int of up to mostDigits.
func (r *reader) bigInt(o object) *big.Int {
	at, count, negative := r.digits(o)
	data := r.Bytes(at, min(count, mostDigits)*digitSize)
	packed := make([]byte, len(data)) // The most significant first.
	var pending, held uint64
	end := len(packed)
	for ; len(data) > 0; data = data[digitSize:] {
		digit := r.memory.Arch.Uint(data[:digitSize])
		if digit>>digitBits != 0 {
			r.Fail(errCorrupt)
		}
		pending |= digit << held
		for held += digitBits; held >= 8 || len(data) == digitSize && pending != 0 && end > 0; held -= min(held, 8) {
			end--
			packed[end] = byte(pending)
			pending >>= 8
		}
	}
	n := new(big.Int).SetBytes(packed)
	if negative {
		n.Neg(n)
	}
	return n
}

// uint64At reads an int that fits, as a thread's identifier does. It is 0 for anything else.
func (r *reader) uint64At(addr arch.Addr) uint64 {
	o := r.peek(addr)
	if o.kind() != kindInt {
		return 0
	}
	if _, count, _ := r.digits(o); count > 3 {
		return 0
	}
	return r.bigInt(o).Uint64()
}

func (r *reader) isTrue(addr arch.Addr) bool {
	o := r.peek(addr)
	return o.kind() == kindBool && r.bigInt(o).Sign() != 0
}

func (r *reader) intView(o object, hex bool) view {
	v := view{Shape: variable.Number}
	switch at, count, negative := r.digits(o); {
	case count <= 1:
		small := int64(r.Uint(at, count*digitSize))
		if small>>digitBits != 0 {
			r.Fail(errCorrupt)
		}
		if negative {
			small = -small
		}
		v.Number = strconv.FormatInt(small, 10)
	case count > mostDigits:
		top := r.Uint(at+arch.Addr(count-1)*digitSize, digitSize)
		size := (count-1)*digitBits + uint64(new(big.Int).SetUint64(top).BitLen())
		return view{Text: fmt.Sprintf("<int of %d bits>", size), Cut: true}
	default:
		v.Number = r.bigInt(o).String()
	}
	if length := len(strings.TrimPrefix(v.Number, "-")); length > longestNumeral && !hex {
		v.Text, v.Cut = fmt.Sprintf("%s… (%d digits)", v.Number[:100], length), true
	}
	return v
}

func truth(is bool) view {
	if is {
		return view{Shape: variable.Number, Number: "1", Text: "True"}
	}
	return view{Shape: variable.Number, Number: "0", Text: "False"}
}

// floatText writes a float of 32 or 64 bits as repr does.
func floatText(f float64, size int) string {
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case magnitude >= 1e16 || magnitude < 1e-4 && f != 0:
		return strconv.FormatFloat(f, 'e', -1, size)
	}
	text := strconv.FormatFloat(f, 'f', -1, size)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func complexText(re, im float64, size int) string {
	imaginary := strings.TrimSuffix(floatText(im, size), ".0") + "j"
	if re == 0 && !math.Signbit(re) {
		return imaginary
	}
	if imaginary[0] != '-' {
		imaginary = "+" + imaginary
	}
	return "(" + strings.TrimSuffix(floatText(re, size), ".0") + imaginary + ")"
}
