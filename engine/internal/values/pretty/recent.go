package pretty

import (
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
)

// Recent remembers the lines of the last structs and arrays shown from one snapshot: frames hand each other the same
// few objects, and so do threads. Its zero is ready for use, from any goroutine.
type Recent struct {
	slots [1 << recentBits]atomic.Pointer[remembered]
}

const recentBits = 10

type remembered struct {
	objectKey
	summary
}

type objectKey struct {
	t     *dwarf.Type
	addr  arch.Addr
	style Style
}

// summary summarises v, which is object or a reference to it. An object with a fixed size has the same line in every frame.
func (r *Recent) summary(style Style, v, object value.Value) summary {
	addr, inMemory := object.Address()
	t := object.Type.Plain()
	if r == nil || !inMemory || (t.Kind != dwarf.Struct && t.Kind != dwarf.Union && t.Kind != dwarf.Array) || t.Size() == 0 {
		return summarise(style, v)
	}
	const golden = 0x9e3779b97f4a7c15
	// The size keeps a struct apart from its first member, and the kind from a reference to it.
	key, slot := objectKey{v.Type, addr, style}, &r.slots[(uint64(addr)+t.Size()<<40+uint64(v.Type.Kind)<<32)*golden>>(64-recentBits)]
	known := slot.Load()
	if known == nil || known.objectKey != key {
		known = &remembered{key, summarise(style, v)}
		slot.Store(known)
	}
	return known.summary
}
