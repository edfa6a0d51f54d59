package glibc

import (
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

var errNoLayout = errors.New("it is a library's thread-local, and the C library does not say where it keeps those")

// ThreadLocals is what the loader knows of the modules with thread-locals.
type ThreadLocals struct {
	space    *memory.Space
	offsetAt int64 // Where a struct link_map keeps a module's place in the threads' static blocks. Zero is unknown.
	slots    []slot
}

// slot is a module's place in the threads' vectors. After dlclose it passes to another module, under a later generation.
type slot struct {
	Link
	generation arch.Addr
}

// ReadThreadLocals follows the descriptions that the library exports for debuggers. symbol gives 0 for one that is missing.
func ReadThreadLocals(space *memory.Space, symbol func(name string) arch.Addr) *ThreadLocals {
	const mostSlots = 1 << 16
	described := func(name string) int64 { // As {bits, count, offset}.
		offset, _ := space.Uint(symbol("_thread_db_"+name)+8, 4)
		return int64(offset)
	}
	t := &ThreadLocals{space: space, offsetAt: described("link_map_l_tls_offset")}
	var list arch.Addr
	if offset := described("rtld_global__dl_tls_dtv_slotinfo_list"); offset != 0 {
		list = space.Field(symbol("_rtld_global").Add(offset), 0)
	} else { // The program is static.
		list = space.Field(symbol("_dl_tls_dtv_slotinfo_list"), 0)
	}
	// Each part of the list is {length, next, slots}, and a slot is {generation, link_map}.
	for ; list != 0 && len(t.slots) < mostSlots && space.Field(list, 0) > 0; list = space.Field(list, 1) {
		for i := range int(min(space.Field(list, 0), mostSlots)) {
			t.slots = append(t.slots, slot{readLink(space, space.Field(list, 3+2*i)), space.Field(list, 2+2*i)})
		}
	}
	return t
}

// Block finds a thread's copy of a library's thread-locals. holds tells the library's addresses, and link is its struct link_map, or 0.
func (t *ThreadLocals) Block(thread, link arch.Addr, holds func(arch.Addr) bool) (arch.Addr, error) {
	id := slices.IndexFunc(t.slots, func(s slot) bool { return s.At != 0 && holds(s.Dynamic) })
	if id >= 0 {
		link = t.slots[id].At
	}
	if t.offsetAt == 0 || link == 0 {
		return 0, errNoLayout
	}
	offset, err := t.space.Pointer(link.Add(t.offsetAt))
	isStatic := offset != 0 && offset < t.allOnes()-1
	switch {
	case err != nil:
		return 0, err
	case isStatic && t.space.Arch.TLS.Above:
		return thread + offset, nil
	case isStatic:
		return thread - offset, nil
	case id < 0:
		return 0, errNoLayout
	}
	return t.dynamicBlock(thread, id)
}

func (t *ThreadLocals) allOnes() arch.Addr { return 1<<(8*t.space.Arch.WordSize) - 1 }

// dynamicBlock finds that of a library which was opened later in the thread's vector, whose entries are two words, with their
// count before them. The first is the generation of modules that the thread last brought it up to.
func (t *ThreadLocals) dynamicBlock(thread arch.Addr, id int) (arch.Addr, error) {
	entrySize := int64(2 * t.space.Arch.WordSize)
	vector, err1 := t.space.Pointer(thread.Add(t.space.Arch.TLS.VectorAt))
	generation, err2 := t.space.Pointer(vector)
	count, err3 := t.space.Pointer(vector.Add(-entrySize))
	if errors.Join(err1, err2, err3) != nil {
		return 0, errors.New("it is thread-local, and the thread's list of those cannot be read")
	}
	block, err := t.space.Pointer(vector.Add(int64(id) * entrySize))
	if arch.Addr(id) > count || generation < t.slots[id].generation || err == nil && (block == 0 || block == t.allOnes()) {
		return 0, errors.New("this thread has not used the library's thread-locals yet")
	}
	return block, err
}
