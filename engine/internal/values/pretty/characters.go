package pretty

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/render"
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

// arrayText is the string in an array.
func arrayText(v value.Value) characters {
	t := v.Type.Plain()
	return characters{source: v, count: t.Dimension().Count, width: t.Elem().Size(), terminated: !t.IsString()}
}

// pointedText reads the string that a pointer points to. It is nil for any other pointer.
func pointedText(pointer value.Value) render.Characters {
	elem := pointer.Type.Plain().Elem()
	if !IsText(elem) {
		return nil
	}
	return characters{source: pointer.Deref(), count: math.MaxUint32, width: elem.Size(), terminated: true}.read
}

// Text gives a string of any kind, and reports whether the value is one. It fails if the string is longer than limit.
func Text(v value.Value, limit uint64) (text string, isString bool, err error) {
	read, err := charactersOf(v)
	if read == nil || err != nil {
		return "", read != nil, err
	}
	data, whole, err := read(limit)
	if err == nil && !whole {
		err = fmt.Errorf("the string is longer than %d characters", limit)
	}
	return string(data), true, err
}

// showString leaves a string its elements only if it is an array that holds more than a C string.
func showString(view *View, v value.Value, depth int) {
	if t := v.Type.Plain(); t.Kind == dwarf.Array && !t.IsString() {
		if text := arrayText(v); text.goesOn() {
			view.Text, view.Cut = text.quotedPastNUL(render.StringLimit(depth))
			view.Read = text.unpadded().read
			return
		}
		view.Len = 0
	}
	view.At = nil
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

// Limits on arrays of characters.
const (
	// maxScanned is how many bytes are searched for data after a NUL.
	maxScanned = 1 << 20
	// minCounted is the shortest run of NULs that is counted and not written out.
	minCounted = 8
)

// scan gives the bytes of an array from its start, and says whether those are all.
func (c characters) scan() (data []byte, whole bool) {
	size := min(c.count*c.width, maxScanned)
	if data, err := c.source.Bytes(size); err == nil {
		return data, size == c.count*c.width
	}
	for uint64(len(data)) < size {
		part, err := c.next(uint64(len(data)), size-uint64(len(data)))
		if err != nil {
			break
		}
		data = append(data, part...)
	}
	return data, false
}

// nextNULs finds the next run of at least n NUL characters, or gives the length of data.
func (c characters) nextNULs(data []byte, n int) int {
	var zeros [4 * minCounted]byte
	for at := 0; ; at++ {
		i := bytes.Index(data[at:], zeros[:n*int(c.width)])
		if i < 0 {
			return len(data)
		}
		at += i
		if at%int(c.width) == 0 {
			return at
		}
	}
}

// goesOn reports whether an array holds more than NULs after its first, or may do so where it was not read.
func (c characters) goesOn() bool {
	data, whole := c.scan()
	rest := data[c.nextNULs(data, 1):]
	return len(rest) > 0 && (!whole || bytes.Count(rest, []byte{0}) < len(rest))
}

// unpadded is an array as a string that ends with its last character that is not NUL.
func (c characters) unpadded() characters {
	if data, whole := c.scan(); whole {
		c.count = (uint64(len(bytes.TrimRight(data, "\x00"))) + c.width - 1) / c.width
	}
	c.terminated = false
	return c
}

// quotedPastNUL writes all that an array holds: "OK\x00XYZ", or "a", '\x00' × 98, "z".
func (c characters) quotedPastNUL(limit uint64) (text string, cut bool) {
	data, whole := c.scan()
	data = data[:min(c.unpadded().count*c.width, uint64(len(data)))]
	var parts []string
	at := 0
	for at < len(data) && limit > 0 {
		if count := (len(data) - at - len(bytes.TrimLeft(data[at:], "\x00"))) / int(c.width); count >= minCounted {
			parts = append(parts, `'\x00' × `+strconv.Itoa(count))
			at, limit = at+count*int(c.width), limit-min(limit, minCounted)
			continue
		}
		count := min(uint64(c.nextNULs(data[at:], minCounted))/c.width, limit)
		run := characters{source: c.source.Part(uint64(at), dwarf.VoidType), count: count, width: c.width}
		quoted, _, _ := render.Quote(run.read, count, count)
		parts = append(parts, quoted)
		at, limit = at+int(count*c.width), limit-count
	}
	if at < len(data) || !whole {
		return strings.Join(parts, ", ") + "… (length " + strconv.FormatUint(c.count, 10) + ")", true
	}
	return strings.Join(parts, ", "), false
}
