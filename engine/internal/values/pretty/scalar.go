package pretty

import (
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// scalarText gives a scalar as its language writes it, and in decimal if it is a whole number.
func scalarText(v value.Value, hex bool) (text, decimal string, err error) {
	t := v.Type.Plain()
	if t.Kind == dwarf.Complex {
		return complexText(v)
	}
	n, err := v.Bits()
	if err != nil {
		return "", "", err
	}
	if t.Kind == dwarf.Float {
		return t.Format.Text(n), "", nil
	}
	decimal = decimalText(n, t)
	if text = decimal; hex {
		text = "0x" + n.Int(128, false).Text(16)
	}
	switch t.Kind {
	case dwarf.Bool:
		if n.Low <= 1 && n.High == 0 {
			text = strconv.FormatBool(n.Low == 1)
		}
	case dwarf.Character:
		if !isByte(v.Type) {
			text = characterText(text, n.Low, t)
		}
	case dwarf.Enum:
		text = enumText(text, n, t, hex)
	case dwarf.MemberPointer:
		return memberPointerText(v), "", nil
	}
	return text, decimal, nil
}

func decimalText(n number.Bits, t *dwarf.Type) string {
	switch width := 8 * int(min(t.Size(), 16)); {
	case width > 64:
		return n.Int(width, t.Signed).String()
	case t.Signed:
		return strconv.FormatInt(binread.SignExtend(n.Low, width), 10)
	}
	return strconv.FormatUint(n.Low, 10)
}

func complexText(v value.Value) (text, decimal string, err error) {
	t := v.Type.Plain()
	data, err := v.Bytes(t.Size())
	half := func(b []byte) string { return t.Format.Text(number.Read(b, v.Format(t))) }
	return strings.Replace(half(data[:len(data)/2])+" + "+half(data[len(data)/2:])+"i", "+ -", "- ", 1), "", err
}

func characterText(numeral string, code uint64, t *dwarf.Type) string {
	switch {
	case code > utf8.MaxRune || !utf8.ValidRune(rune(code)) || (t.Size() == 1 && code >= utf8.RuneSelf):
		return numeral
	case t.Language() == dwarf.Rust:
		return strconv.QuoteRuneToGraphic(rune(code))
	}
	return numeral + " " + strconv.QuoteRuneToGraphic(rune(code))
}

// enumText names a value, or the flags that make it up where the enumeration is one of flags.
func enumText(numeral string, n number.Bits, t *dwarf.Type, hex bool) string {
	enumerators := t.Enumerators()
	switch i := slices.IndexFunc(enumerators, func(e dwarf.Enumerator) bool { return e.Value == n }); {
	case i >= 0 && hex:
		return enumerators[i].Name + " (" + numeral + ")"
	case i >= 0:
		return enumerators[i].Name
	}
	var set []string
	var single, all big.Int
	left, counts := n.Int(128, false), len(enumerators) > 2
	for _, e := range enumerators {
		flag := e.Value.Int(128, false)
		all.Or(&all, flag)
		counts = counts && e.Value.High == 0 && e.Value.Low <= uint64(len(enumerators))
		if bits.OnesCount64(e.Value.Low)+bits.OnesCount64(e.Value.High) != 1 {
			continue
		}
		single.Or(&single, flag)
		if left.Bit(flag.BitLen()-1) == 1 {
			set = append(set, e.Name)
			left.AndNot(left, flag)
		}
	}
	// 0, 1, 2 and so on count; they are no flags, though their bits combine.
	if len(set) == 0 || counts || all.Cmp(&single) != 0 {
		return numeral
	}
	if left.Sign() != 0 {
		set = append(set, "0x"+left.Text(16))
	}
	return strings.Join(set, " | ")
}
