package pretty

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// characters is a string in the target.
type characters struct {
	source       value.Value
	count, width uint64
	terminated   bool // It ends at the first NUL, if one comes within count.
}

// read gives up to limit characters as UTF-8, and says whether those are all.
// With an error, text is what came before the memory that is missing.
func (c characters) read(limit uint64) (text []byte, whole bool, err error) {
	format, wanted := c.source.Memory.Arch.Format, min(c.count, limit+1)*c.width
	var data []byte
	for uint64(len(data)) < wanted && err == nil && !whole {
		var part []byte
		part, err = c.next(uint64(len(data)), wanted-uint64(len(data)))
		for i := 0; c.terminated && i+int(c.width) <= len(part); i += int(c.width) {
			if format.Uint(part[i:][:c.width]) == 0 {
				part, whole = part[:i], true
			}
		}
		data = append(data, part...)
	}
	if uint64(len(data)) > limit*c.width {
		data, whole = data[:limit*c.width], false
	} else if err == nil {
		whole = true
	}
	if c.width == 1 {
		return data, whole, err
	}
	var units []uint16
	for unit := range slices.Chunk(data, int(c.width)) {
		if c.width == 2 {
			units = append(units, uint16(format.Uint(unit)))
		} else {
			text = utf8.AppendRune(text, rune(format.Uint(unit)))
		}
	}
	return append(text, string(utf16.Decode(units))...), whole, err
}

// characters gives the string that a view is, or points to.
func (v *View) characters() (text characters, isString bool) {
	if v.Shape != Pointer {
		return v.text, v.Shape == String
	}
	elem := v.Inner.Type.Plain().Elem()
	if !isText(elem) {
		return text, false
	}
	return characters{source: v.Inner.Deref(), count: math.MaxUint32, width: elem.Size(), terminated: true}, true
}

// next reads on from an offset, as far as memory lies together: a string may end just before a gap.
func (c characters) next(offset, most uint64) ([]byte, error) {
	n := c.width
	if addr, inMemory := c.source.Address(); inMemory {
		if view, err := c.source.Memory.View(addr + arch.Addr(offset)); err == nil {
			n = max(min(most, uint64(len(view)))/c.width, 1) * c.width
		}
	}
	return c.source.Part(offset, dwarf.VoidType).Bytes(n)
}

// quoted gives the string for a line of text, with … where it goes on.
func (c characters) quoted(limit uint64) (string, error) {
	text, whole, err := c.read(limit)
	if err != nil && len(text) == 0 {
		return "", err
	}
	for cut := 1; !whole && cut < utf8.UTFMax && cut <= len(text); cut++ { // Leave no half of a character.
		if tail := text[len(text)-cut:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			text = bytes.TrimSuffix(text, tail)
		}
	}
	quoted := strconv.QuoteToGraphic(string(text))
	switch {
	case err != nil:
		quoted += "… (no end: " + err.Error() + ")"
	case !whole && !c.terminated:
		quoted += "… (length " + strconv.FormatUint(c.count, 10) + ")"
	case !whole:
		quoted += "…"
	}
	return quoted, nil
}
