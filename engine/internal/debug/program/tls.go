package program

import (
	"cmp"
	"debug/elf"
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/image/module"
)

// maxSlots bounds the loader's list of modules with thread-locals.
const maxSlots = 1 << 16

var errNoLayout = errors.New("it is a library's thread-local, and the C library does not say where it keeps those")

// loaderState is what glibc's loader knows of the modules with thread-locals.
type loaderState struct {
	offsetAt int64 // Where a struct link_map keeps a module's place in the threads' static blocks. Zero is unknown.
	slots    map[*module.Module]slot
}

// slot is a module's place in the threads' vectors. After dlclose it passes to another module, under a later generation.
type slot struct {
	id, generation, link arch.Addr
}

// readLoaderState follows the descriptions that glibc exports for debuggers: {bits, count, offset}.
func (p *Program) readLoaderState() loaderState {
	memory := p.Modules.Memory
	word := int64(memory.Arch.WordSize)
	symbol := func(name string) arch.Addr {
		if o := p.Symbol(name, p.Modules.Main()); o.Module != nil {
			return o.Module.Bias.ToProcess(o.Symbol.Addr)
		}
		return 0
	}
	described := func(name string) int64 {
		offset, _ := memory.Uint(symbol("_thread_db_"+name)+8, 4)
		return int64(offset)
	}
	field := func(record arch.Addr, index int64) arch.Addr {
		value, _ := memory.Pointer(record.Add(index * word))
		return value
	}
	state := loaderState{offsetAt: described("link_map_l_tls_offset"), slots: map[*module.Module]slot{}}
	var list arch.Addr
	if offset := described("rtld_global__dl_tls_dtv_slotinfo_list"); offset != 0 {
		list = field(symbol("_rtld_global").Add(offset), 0)
	} else { // The program is static.
		list = field(symbol("_dl_tls_dtv_slotinfo_list"), 0)
	}
	// Each part of the list is {length, next, slots}, a slot is {generation, link_map}, and that has the dynamic section third.
	for id := arch.Addr(0); list != 0 && id < maxSlots && field(list, 0) > 0; list = field(list, 1) {
		for i := range int64(min(field(list, 0), maxSlots)) {
			link := field(list, 3+2*i)
			if m := p.Modules.At(field(link, 2)); link != 0 && m != nil {
				state.slots[m] = slot{id, field(list, 2+2*i), link}
			}
			id++
		}
	}
	return state
}

// ThreadLocal gives the address of a thread's variable at an offset in a module's block.
func (p *Program) ThreadLocal(m *module.Module, thread arch.Registers, offset uint64) (arch.Addr, error) {
	pointer, known := thread.ThreadPointer()
	if !known || pointer == 0 {
		return 0, errors.New("it is thread-local, and the thread's pointer to those was not recorded")
	}
	block, err := p.threadBlock(m, pointer)
	return block + arch.Addr(offset), err
}

func (p *Program) threadBlock(m *module.Module, thread arch.Addr) (arch.Addr, error) {
	memory := p.Modules.Memory
	word := uint64(memory.Arch.WordSize)
	// On Arm the blocks follow the thread's control block; elsewhere they come before it.
	above := memory.Arch.Machine == elf.EM_AARCH64 || memory.Arch.Machine == elf.EM_ARM
	if m == p.Modules.Main() && m.Binary() != nil && m.Binary().Segment(elf.PT_TLS) != nil {
		segment := m.Binary().Segment(elf.PT_TLS)
		mask := max(segment.Align, 1) - 1
		if above {
			return thread + arch.Addr(2*word+(uint64(segment.Addr)-2*word)&mask), nil
		}
		return thread - arch.Addr(segment.MemSize+(-uint64(segment.Addr)-segment.MemSize)&mask), nil
	}
	state := p.threadDB.Get(p.readLoaderState)
	slot, listed := state.slots[m]
	link := cmp.Or(slot.link, m.LinkMap())
	if state.offsetAt == 0 || link == 0 {
		return 0, errNoLayout
	}
	allOnes := arch.Addr(1<<(8*word) - 1)
	fixed, err := memory.Pointer(link.Add(state.offsetAt))
	switch {
	case err != nil:
		return 0, err
	case fixed != 0 && fixed < allOnes-1 && above:
		return thread + fixed, nil
	case fixed != 0 && fixed < allOnes-1:
		return thread - fixed, nil
	case !listed:
		return 0, errNoLayout
	case !above:
		thread += arch.Addr(word)
	}
	// A library opened later has its block in the thread's vector, whose entries are two words, with their count before them.
	// The first is the generation of modules that the thread last brought it up to.
	vector, err1 := memory.Pointer(thread)
	generation, err2 := memory.Pointer(vector)
	count, err3 := memory.Pointer(vector - arch.Addr(2*word))
	if err := errors.Join(err1, err2, err3); err != nil {
		return 0, errors.New("it is thread-local, and the thread's list of those cannot be read")
	}
	block, err := memory.Pointer(vector + slot.id*arch.Addr(2*word))
	if slot.id > count || generation < slot.generation || (err == nil && (block == 0 || block == allOnes)) {
		return 0, errors.New("this thread has not used the library's thread-locals yet")
	}
	return block, err
}
