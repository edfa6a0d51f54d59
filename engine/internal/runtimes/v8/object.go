package v8

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
)

// reader reads objects for one task, and checks the class of each before it is used.
type reader struct {
	*records.Reader
	*layout
}

// object is one on V8's heap. Its Struct is its class, which is "" for a small integer and for what is no object.
type object struct {
	records.Record
	instanceType uint64
}

// object follows a tagged pointer, strong or weak. Where the collector has copied the object, its map is the copy's address.
// What is no object is no error, as a frame's slots hold all kinds of words.
func (r reader) object(tagged arch.Addr) object {
	if tagged&1 == 0 || r.Err != nil {
		return object{Record: r.At(0, "")}
	}
	addr := tagged &^ 3
	shape := r.Memory.Field(addr, 0)
	if shape != 0 && shape%word == 0 {
		addr, shape = shape, r.Memory.Field(shape, 0)
	}
	kind, err := r.Memory.Uint(shape-1+r.offsetOf("Map", "instance_type"), 2)
	if err != nil || addr%word != 0 || shape%word != 1 || !r.isMap(shape) {
		return object{Record: r.At(0, "")}
	}
	class := r.types[kind]
	if kind < r.firstNonString {
		class = "String"
	} else if kind >= r.firstFunction && kind <= r.lastFunction {
		class = "JSFunction"
	}
	return object{r.At(addr, class), kind}
}

func (r reader) isMap(tagged arch.Addr) bool {
	kind, err := r.Memory.Uint(r.Memory.Field(tagged-1, 0)-1+r.offsetOf("Map", "instance_type"), 2)
	return err == nil && r.types[kind] == "Map"
}

func (o object) is(classes ...string) bool { return slices.Contains(classes, o.Struct) }

// field follows a member that holds a tagged pointer.
func (r reader) field(of object, member string) object { return r.object(of.Pointer(member)) }

// smi decodes a small integer.
func smi(tagged uint64) int64 { return int64(tagged) >> 32 }

func (r reader) length(array object) uint64 {
	return uint64(max(smi(array.As("FixedArrayBase").Uint("length")), 0))
}

// element gives one of an array of objects, which is no object if there is none.
func (r reader) element(array object, index uint64) object {
	if !strings.HasSuffix(array.Struct, "FixedArray") || index >= r.length(array) {
		return r.object(0)
	}
	return r.object(r.Element(array.As("FixedArray").Place("data"), index))
}

// maxBytes is more than any table or script has.
const maxBytes = 1 << 30

// bytes gives the contents of an array of bytes, or nil for anything else.
func (r reader) bytes(array object) []byte {
	switch {
	case array.is("ByteArray", "TrustedByteArray"):
		return r.Bytes(array.As("FixedArray").Place("data"), min(r.length(array), maxBytes))
	case array.is("BytecodeArray"):
		return r.Bytes(array.Place("data"), min(r.length(array), maxBytes))
	}
	return nil
}

// The bits of a string's instance type, which its header v8-internal.h fixes.
const (
	sequential, cons, external, sliced, thin = 0, 1, 2, 3, 5
	representationMask, oneByte, uncached    = 7, 8, 16
)

// run is a part of a string that lies together in memory: Latin-1, or else UTF-16.
type run struct {
	data []byte
	wide bool
}

func (p run) len() int {
	if p.wide {
		return len(p.data) / 2
	}
	return len(p.data)
}

func (p run) at(i int) uint16 {
	if p.wide {
		return binary.LittleEndian.Uint16(p.data[2*i:])
	}
	return uint16(p.data[i])
}

// runs gives the start of a string, up to a number of characters.
func (r reader) runs(s object, limit uint64) (runs []run) {
	type part struct {
		object
		from, count uint64
	}
	for todo := []part{{s, 0, min(s.As("String").Uint("length"), limit)}}; len(todo) > 0 && r.Proceed(); {
		p := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if p.count == 0 {
			continue
		}
		if !p.is("String") || p.from+p.count > p.Uint("length") {
			r.Fail(records.ErrDamaged)
			return nil
		}
		var chars arch.Addr
		switch p.instanceType & representationMask {
		case cons:
			first := r.object(p.As("ConsString").Pointer("first"))
			size := first.As("String").Uint("length")
			inFirst := min(p.count, size-min(size, p.from))
			second := part{r.object(p.As("ConsString").Pointer("second")), p.from - min(p.from, size), p.count - inFirst}
			todo = append(todo, second, part{first, p.from, inFirst})
			continue
		case thin:
			todo = append(todo, part{r.object(p.As("ThinString").Pointer("actual")), p.from, p.count})
			continue
		case sliced:
			slice := p.As("SlicedString")
			todo = append(todo, part{r.object(slice.Pointer("parent")), p.from + uint64(uint32(smi(slice.Uint("offset")))), p.count})
			continue
		case sequential:
			chars = p.As("SeqOneByteString").Place("chars")
		case external:
			if p.instanceType&uncached == 0 { // Else only a virtual call would tell.
				chars = p.As("ExternalString").Pointer("resource_data")
			}
		}
		size := 2 - p.instanceType&oneByte/oneByte
		runs = append(runs, run{r.Bytes(chars+arch.Addr(p.from*size), p.count*size), size == 2})
	}
	return runs
}

// text gives a name or a path, and "" for what is no string.
func (r reader) text(s object) string {
	const longest = 4096
	if !s.is("String") {
		return ""
	}
	var units []uint16
	for _, part := range r.runs(s, longest) {
		for i := range part.len() {
			units = append(units, part.at(i))
		}
	}
	return string(utf16.Decode(units))
}
