package program

import (
	"debug/elf"
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/image/module"
)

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
	if m == p.Modules.Main() && m.Binary() != nil && m.Binary().Segment(elf.PT_TLS) != nil { // The ABI fixes its place.
		segment, tls := m.Binary().Segment(elf.PT_TLS), p.Modules.Memory.Arch.TLS
		mask := max(segment.Align, 1) - 1
		if tls.Above {
			return thread.Add(tls.Gap) + arch.Addr(uint64(int64(segment.Addr)-tls.Gap)&mask), nil
		}
		return thread - arch.Addr(segment.MemSize+(-uint64(segment.Addr)-segment.MemSize)&mask), nil
	}
	locals := p.threadLocals.Get(func() *glibc.ThreadLocals { return glibc.ReadThreadLocals(p.Modules.Memory, p.addressOf) })
	return locals.Block(thread, m.LinkMap(), func(addr arch.Addr) bool { return p.Modules.At(addr) == m })
}

func (p *Program) addressOf(symbol string) arch.Addr {
	if o := p.Symbol(symbol, p.Modules.Main()); o.Module != nil {
		return o.Module.Bias.ToProcess(o.Symbol.Addr)
	}
	return 0
}
