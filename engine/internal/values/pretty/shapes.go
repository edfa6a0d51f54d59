package pretty

import (
	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Limits on containers, above any that fit in memory.
const (
	// MaxElements is the most that a container may claim to hold.
	MaxElements = 1 << 40
	// MaxCounted is how far a list that does not know its size is followed to count it.
	MaxCounted   = 1 << 20
	maxTreeDepth = 128
)

// indexed is a sequence whose elements can be had in any order.
func indexed(count uint64, element func(uint64) value.Value) View {
	return View{Shape: variable.Sequence, Len: count, At: func(i uint64) Item { return Item{Value: element(i)} }}
}

// sideBySide is a sequence of count elements, of which first has the place of the first.
func sideBySide(first value.Value, elem *dwarf.Type, count uint64) View {
	return View{Shape: variable.Sequence, Len: count, At: func(i uint64) Item { return Item{Value: first.Part(i*elem.Size(), elem)} }}
}

// requireMapped checks that count elements of a size could lie at addr.
func (r *reader) requireMapped(addr arch.Addr, count, size uint64) {
	r.require(count <= MaxElements && size <= MaxElements/max(count, 1), "it claims %d elements", count)
	if count*size > 0 {
		mapped := r.Memory.RegionAt(addr) != nil && r.Memory.RegionAt(addr+arch.Addr(count*size-1)) != nil
		r.require(mapped, "its %d elements at %#x are not in the process's memory", count, uint64(addr))
	}
}

// contiguous is count elements side by side.
func (r *reader) contiguous(addr arch.Addr, elem *dwarf.Type, count uint64) View {
	r.requireMapped(addr, count, elem.Size())
	view := sideBySide(r.At(addr, elem), elem, count)
	view.Search = func(wanted value.Value, yield func(Item) bool) {
		key, size := r.keyOf(wanted, elem), elem.Size()
		for i := range count {
			at := addr + arch.Addr(i*size)
			if (key == nil || key.compare(at).mayBeEqual()) && !yield(Item{Value: r.At(at, elem)}) {
				return
			}
		}
	}
	return view
}

// behind is count elements from a pointer on, even one that was optimised away.
func (r *reader) behind(pointer value.Value, count uint64) View {
	elem := r.pointee(pointer)
	if addr, err := pointer.Uint(); err == nil {
		return r.contiguous(arch.Addr(addr), elem, count)
	}
	first := pointer.Deref()
	r.fail(first.Err)
	return sideBySide(first, elem, count)
}

// text is count characters from addr on.
func (r *reader) text(addr arch.Addr, count, width uint64) View {
	r.requireMapped(addr, count, width)
	return stringOf(r.At(addr, dwarf.VoidType), count, width)
}

var characterTypes = [...]*dwarf.Type{
	1: dwarf.Basic("char", dwarf.Character, 1, true),
	2: dwarf.Basic("char16_t", dwarf.Character, 2, false),
	4: dwarf.Basic("char32_t", dwarf.Character, 4, false),
}

// stringOf is the count characters with which first begins.
func stringOf(first value.Value, count, width uint64) View {
	view := sideBySide(first, characterTypes[width], count)
	view.Shape, view.Read = variable.String, characters{source: first, count: count, width: width}.read
	return view
}
