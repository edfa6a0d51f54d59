package pretty

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// libraryFormatter picks the formatter for those types of other libraries that natvis would read slowly or not at all, or nil.
func libraryFormatter(template string) formatter {
	own := template[strings.LastIndexByte(template, ':')+1:]
	switch {
	case strings.HasPrefix(template, "absl::"):
		return abseilFormatter(own)
	case strings.HasPrefix(template, "boost::"):
		return boostFormatter(template)
	case template == "_GHashTable":
		return glibHashTable
	case strings.HasPrefix(template, "Q"):
		return qtFormatter(template)
	}
	return nil
}

// Base finds the part of an object that is of one of some classes, which are named without scope and template arguments.
func Base(v value.Value, classes ...string) (base value.Value, found bool) {
	for base := range v.Lineage() {
		if slices.Contains(classes, names.Own(base.Type.Plain().Entry.Name())) {
			return base, true
		}
	}
	return v, false
}

func (r *reader) base(v value.Value, classes ...string) value.Value {
	base, found := Base(v, classes...)
	if !found {
		r.fail(value.ErrNoMember)
	}
	return base
}

// uintAt reads a number of a library's private struct.
func (r *reader) uintAt(addr arch.Addr, offset, size uint64) uint64 {
	n, err := r.Memory.Uint(addr+arch.Addr(offset), int(size))
	r.fail(err)
	return n
}

func (r *reader) addrAt(addr arch.Addr, offset uint64) arch.Addr {
	return arch.Addr(r.uintAt(addr, offset, r.word))
}

// requirePointer checks a pointer that a sound object always has.
func (r *reader) requirePointer(addr arch.Addr) {
	r.require(r.Memory.RegionAt(addr) != nil, "its data at %#x are not in the process's memory", uint64(addr))
}

// entrySize is the size of a struct that holds only a payload.
func (r *reader) entrySize(p payload) uint64 {
	_, valueAt := r.offsets(p)
	return alignUp(valueAt+p.value.Size(), p.alignment())
}

// after places a payload behind a header, where its key and its value are members of the node and not of a pair.
func (p payload) after(header uint64) payload {
	p.start = alignUp(header, cmp.Or(p.key, p.value).Alignment())
	return p
}

func (p payload) alignment() uint64 {
	if p.key == nil {
		return p.value.Alignment()
	}
	return max(p.key.Alignment(), p.value.Alignment())
}

// occupied yields the indexes of those of a table's marks that pass a test. It reads them many at a time.
func (r *reader) occupied(marks arch.Addr, count, width uint64, isFull func(mark uint64) bool) iter.Seq2[uint64, error] {
	const chunk = 1024
	return func(yield func(uint64, error) bool) {
		for start := uint64(0); start < count; start += chunk {
			data, err := r.Memory.Bytes(marks+arch.Addr(start*width), min(chunk, count-start)*width)
			if err != nil {
				yield(0, err)
				return
			}
			for i := range uint64(len(data)) / width {
				if isFull(r.Memory.Arch.Uint(data[i*width:][:width])) && !yield(start+i, nil) {
					return
				}
			}
		}
	}
}

// pointerTo is the view of an iterator: a pointer to its element.
func (r *reader) pointerTo(addr arch.Addr, elem *dwarf.Type) View {
	return r.wrap(r.At(addr, elem).AddressOf(), "")
}
