package pretty

import (
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Printer shows values in a style.
type Printer struct {
	variable.Style
	Recent *Recent // It may be nil.
}

// Recent remembers the last structs and arrays shown from one snapshot: frames hand each other the same few objects, and so do
// threads. It saves 21% of the CPU time of a report with all values on a C++ program with many threads.
// Its zero is ready for use, from any goroutine.
type Recent struct {
	slots [1 << recentBits]remembered
}

const recentBits = 10

type remembered struct {
	sync.Mutex
	key              objectKey
	shown            variable.Variable // With nothing that leads to a frame.
	hasParts, isText bool
}

type objectKey struct {
	t      *dwarf.Type
	addr   arch.Addr
	style  variable.Style
	walked bool // Pointers into a large heap are marked only once that has been walked.
}

// Variable makes a value ready to be shown. An object with a fixed size has the same line in every frame.
func (p Printer) Variable(name string, v value.Value) variable.Variable {
	printer, object := render.Printer[value.Value]{Style: p.Style, Read: show}, v.Referent()
	addr, inMemory := object.Address()
	t := object.Type.Plain()
	if p.Recent == nil || v.As != nil || !inMemory || (t.Kind != dwarf.Struct && t.Kind != dwarf.Union && t.Kind != dwarf.Array) || t.Size() == 0 {
		shown := printer.Variable(name, v)
		if shown.Target != 0 && t.Kind == dwarf.Pointer && t.Language() == dwarf.C && t.Elem().Plain().Kind == dwarf.Struct && t.Elem().Size() > 0 {
			shown.Referent = variable.Referent{Addr: shown.Target, As: t.Elem().Plain()}
		}
		return shown
	}
	const golden = 0x9e3779b97f4a7c15
	// The size keeps a struct apart from its first member, and the kind from a reference to it.
	hash := (uint64(addr) + t.Size()<<40 + uint64(v.Type.Kind)<<32) * golden
	key, slot := objectKey{v.Type, addr, p.Style, v.Heap != nil && v.Heap.Walked()}, &p.Recent.slots[hash>>(64-recentBits)]
	slot.Lock()
	shown, hasParts, isText, known := slot.shown, slot.hasParts, slot.isText, slot.key == key
	slot.Unlock()
	if known {
		shown.Origin = v.Origin()
		printer.Bind(&shown, name, v, hasParts, isText)
		return shown
	}
	shown = printer.Variable(name, v)
	if shown.Absence == variable.Present {
		slot.Lock()
		slot.key, slot.shown, slot.hasParts, slot.isText = key, shown, shown.Parts != nil, shown.WholeText != nil
		slot.shown.Parts, slot.shown.WholeText = nil, nil
		slot.Unlock()
	}
	return shown
}
