package program

import (
	"debug/elf"
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/image/module"
)

// loaderLayout is where glibc's struct link_map keeps a module's place among the thread-locals. Zero is unknown.
type loaderLayout struct {
	offset, moduleID int64
}

// readLoaderLayout reads the descriptions that glibc exports for debuggers: {bits, count, offset}.
func (p *Program) readLoaderLayout() (layout loaderLayout) {
	field := func(name string) int64 {
		o := p.Symbol("_thread_db_link_map_"+name, nil)
		if o.Module == nil {
			return 0
		}
		offset, _ := p.Modules.Memory.Uint(o.Module.Bias.ToProcess(o.Symbol.Addr)+8, 4)
		return int64(offset)
	}
	return loaderLayout{field("l_tls_offset"), field("l_tls_modid")}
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
	layout, link := p.threadDB.Get(p.readLoaderLayout), m.LinkMap()
	if layout.offset == 0 || layout.moduleID == 0 || link == 0 {
		return 0, errors.New("it is a library's thread-local, and the C library does not say where it keeps those")
	}
	allOnes := arch.Addr(1<<(8*word) - 1)
	fixed, err := memory.Pointer(link.Add(layout.offset))
	switch {
	case err != nil:
		return 0, err
	case fixed != 0 && fixed < allOnes-1 && above:
		return thread + fixed, nil
	case fixed != 0 && fixed < allOnes-1:
		return thread - fixed, nil
	case !above:
		thread += arch.Addr(word)
	}
	// A library opened later has its block in the thread's vector, whose entries are two words, with their count before them.
	vector, err1 := memory.Pointer(thread)
	id, err2 := memory.Pointer(link.Add(layout.moduleID))
	count, err3 := memory.Pointer(vector - arch.Addr(2*word))
	if err := errors.Join(err1, err2, err3); err != nil {
		return 0, errors.New("it is thread-local, and the thread's list of those cannot be read")
	}
	block, err := memory.Pointer(vector + id*arch.Addr(2*word))
	if id == 0 || id > count || (err == nil && (block == 0 || block == allOnes)) {
		return 0, errors.New("this thread has not used the library's thread-locals yet")
	}
	return block, err
}
