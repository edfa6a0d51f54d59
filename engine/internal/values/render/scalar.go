package render

import (
	"bytes"
	"fmt"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/engine/internal/base/number"
)

// Numeral writes a whole number. In hexadecimal, a negative one is the bytes that hold it, if it has a size.
func Numeral(decimal string, size uint64, hex bool) string {
	if !hex {
		return decimal
	}
	n, _ := new(big.Int).SetString(decimal, 10)
	if size > 0 && size <= 16 {
		n = number.FromInt(n).Int(8*int(size), false)
	}
	return fmt.Sprintf("%#x", n)
}

// Quote writes up to limit characters of a string, with … where it goes on. Its length is zero if only reading it would tell.
func Quote(read Characters, length, limit uint64) (quoted string, cut bool, err error) {
	text, whole, err := read(limit)
	if err != nil && len(text) == 0 {
		return "", false, err
	}
	for n := 1; !whole && n < utf8.UTFMax && n <= len(text); n++ { // Leave no half of a character.
		if tail := text[len(text)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			text = bytes.TrimSuffix(text, tail)
		}
	}
	quoted = strconv.QuoteToGraphic(string(text))
	switch {
	case err != nil:
		quoted += "… (no end: " + err.Error() + ")"
	case !whole && length > 0:
		quoted += "… (length " + strconv.FormatUint(length, 10) + ")"
	case !whole:
		quoted += "…"
	}
	return quoted, !whole || err != nil, nil
}

// Enum names a value, or the flags that make it up where the enumeration is one of flags.
func Enum(numeral string, n number.Bits, enumerators []number.Named, hex bool) string {
	switch i := slices.IndexFunc(enumerators, func(e number.Named) bool { return e.Value == n }); {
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
