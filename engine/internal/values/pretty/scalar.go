package pretty

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// showScalar writes a scalar as its language does, and in decimal if it is a whole number.
func showScalar(view *View, v value.Value, hex bool) {
	t := v.Type.Plain()
	n, err := v.Bits()
	view.Err = err
	switch {
	case t.Kind == dwarf.Complex:
		view.Text, view.Err = complexText(v)
	case err != nil:
	case t.Kind == dwarf.Float:
		view.Text = t.Format.Text(n)
	case t.Kind == dwarf.MemberPointer:
		view.Shape, view.Text = variable.Phrase, memberPointerText(v)
	default:
		view.Number = decimalText(n, t)
		view.Text = wholeText(render.Numeral(view.Number, t.Size(), hex), n, v.Type, hex)
	}
}

func wholeText(numeral string, n number.Bits, declared *dwarf.Type, hex bool) string {
	switch t := declared.Plain(); {
	case t.Kind == dwarf.Bool && n.Low <= 1 && n.High == 0:
		return strconv.FormatBool(n.Low == 1)
	case t.Kind == dwarf.Character && !isByte(declared):
		return characterText(numeral, n.Low, t)
	case t.Kind == dwarf.Enum:
		return render.Enum(numeral, n, t.Enumerators(), hex)
	}
	return numeral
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

func complexText(v value.Value) (string, error) {
	t := v.Type.Plain()
	data, err := v.Bytes(t.Size())
	half := func(b []byte) string { return t.Format.Text(number.Read(b, v.Format(t))) }
	return strings.Replace(half(data[:len(data)/2])+" + "+half(data[len(data)/2:])+"i", "+ -", "- ", 1), err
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
