package pretty

import (
	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// freed is the note of a value that leads into a freed block.
const freed = "freed"

// isDangling reports whether a value is a reference to an object in a freed block, or points to a target in one.
func isDangling(v value.Value, target arch.Addr) bool {
	if v.Heap == nil {
		return false
	}
	if v.Type.Plain().Kind == dwarf.Reference {
		if addr, inMemory := v.Referent().Address(); inMemory && v.Heap.IsFreed(addr) {
			return true
		}
	}
	return target != 0 && v.Heap.IsFreed(target)
}

// holdsFreed reports whether a string or a sequence, such as a string_view or a slice, has its elements in a freed block elsewhere.
func holdsFreed(v value.Value, view *View) bool {
	isRun := view.Shape == variable.String || view.Shape == variable.Sequence
	if v.Heap == nil || !isRun || view.Err != nil || view.Len == 0 || view.At == nil || v.Type.Plain().Kind != dwarf.Struct {
		return false
	}
	first, inMemory := view.At(0).Value.Address()
	own, _ := v.Address()
	return inMemory && uint64(first-own) >= v.Type.Size() && v.Heap.IsFreed(first)
}
