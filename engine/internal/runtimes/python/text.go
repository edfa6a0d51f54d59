package python

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/engine/arch"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// text is where the characters of a str lie, or the bytes of a bytes.
type text struct {
	data   arch.Addr
	length uint64
	width  uint64
	binary bool
}

func (r *reader) str(o object) text {
	record := r.At(o.addr, "PyASCIIObject")
	t := text{length: record.Uint("length"), width: record.Uint("state.kind")}
	switch {
	case !record.Flag("state.compact"):
		t.data = record.As("PyUnicodeObject").Pointer("data")
	case record.Flag("state.ascii"):
		t.data = o.addr + arch.Addr(r.SizeOf("PyASCIIObject"))
	default:
		t.data = o.addr + arch.Addr(r.SizeOf("PyCompactUnicodeObject"))
	}
	if t.length > maxItems || t.width != 1 && t.width != 2 && t.width != 4 {
		r.Fail(errCorrupt)
	}
	return t
}

func (r *reader) binary(o object) text {
	t := text{data: r.At(o.addr, "PyBytesObject").Place("ob_sval"), length: r.size(o), width: 1, binary: true}
	if o.kind() == kindByteArray {
		t.data = r.At(o.addr, "PyByteArrayObject").Pointer("ob_start")
	}
	return t
}

// contents gives the whole of a bytes.
func (r *reader) contents(addr arch.Addr) []byte {
	const largest = 64 << 20
	t := r.binary(r.expect(addr, kindBytes))
	if t.length > largest {
		r.Fail(errCorrupt)
	}
	return r.Bytes(t.data, t.length)
}

// runes reads up to limit characters. Surrogates stay as they are.
func (r *reader) runes(t text, limit uint64) []rune {
	data := r.Bytes(t.data, min(t.length, limit)*t.width)
	if len(data) == 0 {
		return nil
	}
	width := int(t.width)
	runes := make([]rune, len(data)/width)
	for i := range runes {
		runes[i] = rune(r.memory.Arch.Uint(data[i*width:][:width]))
	}
	return runes
}

// name reads a str that must be one. Python keeps the bytes of a path that is no UTF-8 as surrogates.
func (r *reader) name(addr arch.Addr) string {
	const firstEscape, lastEscape = 0xdc80, 0xdcff
	runes := r.runes(r.str(r.expect(addr, kindStr)), maxName)
	name := make([]byte, 0, len(runes))
	for _, c := range runes {
		if firstEscape <= c && c <= lastEscape {
			name = append(name, byte(c))
		} else {
			name = utf8.AppendRune(name, c)
		}
	}
	return string(name)
}

// optionalName reads what may be a str, and is "" for anything else. It leaves no error.
func (r *reader) optionalName(addr arch.Addr) string {
	before := r.Err
	defer func() { r.Err = before }()
	return r.name(addr)
}

// matcher gives a test of whether an object is a certain str. Most keys fail at their length.
func (r *reader) matcher(name string) func(arch.Addr) bool {
	wanted, lengthAt := []rune(name), r.offset("PyASCIIObject", "length")
	return func(addr arch.Addr) bool {
		if length, _ := r.memory.Uint(addr+lengthAt, word); length != uint64(len(wanted)) {
			return false
		}
		o := r.peek(addr)
		return o.kind() == kindStr && slices.Equal(r.runes(r.str(o), maxItems), wanted)
	}
}

// textView describes a str or a bytes.
func (r *reader) textView(t text, before, after string, depth int) view {
	h, limit := r.heap, render.StringLimit(depth)
	v := view{Shape: variable.String, Len: t.length, Cut: t.length > limit}
	v.Text = before + quote(r.runes(t, limit), t.binary, before != "" && r.minor < 15) + after
	if v.Cut {
		v.Text += "… (length " + strconv.FormatUint(t.length, 10) + ")"
	}
	v.Read = func(limit uint64) ([]byte, bool, error) {
		r := h.reader()
		var whole []byte
		if t.binary {
			whole = bytes.Clone(r.Bytes(t.data, min(t.length, limit)))
		} else {
			whole = []byte(string(r.runes(t, limit)))
		}
		return whole, t.length <= limit, r.Err
	}
	return v
}

// quote writes characters as repr does. Before 3.15, that of a bytearray escapes ' even between double quotes.
func quote(runes []rune, binary, escapesApostrophe bool) string {
	mark := '\''
	if slices.Contains(runes, '\'') && !slices.Contains(runes, '"') {
		mark = '"'
	}
	var out strings.Builder
	out.Grow(len(runes) + 3)
	if binary {
		out.WriteByte('b')
	}
	out.WriteRune(mark)
	for _, c := range runes {
		switch escape := strings.IndexRune("\t\n\r", c); {
		case c == mark || c == '\\' || c == '\'' && escapesApostrophe:
			out.WriteByte('\\')
			out.WriteRune(c)
		case escape >= 0:
			out.WriteByte('\\')
			out.WriteByte("tnr"[escape])
		case unicode.IsPrint(c) && (c < utf8.RuneSelf || !binary):
			out.WriteRune(c)
		case uint32(c) <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, c)
		case uint32(c) <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, c)
		default:
			fmt.Fprintf(&out, `\U%08x`, uint32(c))
		}
	}
	out.WriteRune(mark)
	return out.String()
}

func quoteString(s string) string { return quote([]rune(s), false, false) }
