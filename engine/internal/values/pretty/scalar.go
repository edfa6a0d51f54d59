package pretty

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/engine/arch"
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
		if n.Low <= 1 {
			text = strconv.FormatBool(n.Low == 1)
		}
	case dwarf.Character:
		if !isByte(v.Type) {
			text = characterText(text, n.Low, t)
		}
	case dwarf.Enum:
		text = enumText(text, n.Low, t, hex)
	case dwarf.MemberPointer:
		return memberPointerText(v, n), "", nil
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
	half := func(b []byte) string { return t.Format.Text(number.Read(b, v.Memory.Arch.Format)) }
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
func enumText(numeral string, n uint64, t *dwarf.Type, hex bool) string {
	var set []string
	var single, all, most uint64
	left := n
	for _, e := range t.Enumerators() {
		if e.Value == n && hex {
			return e.Name + " (" + numeral + ")"
		} else if e.Value == n {
			return e.Name
		}
		if all, most = all|e.Value, max(most, e.Value); bits.OnesCount64(e.Value) == 1 {
			if single |= e.Value; left&e.Value != 0 {
				set, left = append(set, e.Name), left&^e.Value
			}
		}
	}
	// 0, 1, 2 and so on count; they are no flags, though their bits combine.
	counts := all != single || (len(t.Enumerators()) > 2 && most <= uint64(len(t.Enumerators())))
	if len(set) == 0 || counts {
		return numeral
	}
	if left != 0 {
		set = append(set, "0x"+strconv.FormatUint(left, 16))
	}
	return strings.Join(set, " | ")
}

func memberPointerText(v value.Value, n number.Bits) string {
	t, a := v.Type.Plain(), v.Memory.Arch
	if t.Elem().Plain().Kind == dwarf.Procedure {
		data, _ := v.Bytes(uint64(a.WordSize))
		return addressText(v.Context, arch.Addr(a.Uint(data)), t.Elem())
	}
	if binread.SignExtend(n.Low, 8*a.WordSize) == -1 {
		return "nullptr"
	}
	for _, m := range t.Owner().Members() {
		if m.Offset == n.Low && !m.Static && !m.Base {
			return "&" + t.Owner().Name() + "::" + m.Name
		}
	}
	return strconv.FormatUint(n.Low, 10)
}
