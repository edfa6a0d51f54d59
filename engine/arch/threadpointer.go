package arch

import (
	"debug/elf"

	"cairn/engine/internal/binread"
)

// ThreadPointer gives the address from which a thread finds its own variables, where it was recorded.
func (r Registers) ThreadPointer() (pointer Addr, known bool) {
	const set386TLS = 0x200 // NT_386_TLS
	var c binread.Cursor
	switch general := r.Set(elf.NT_PRSTATUS); r.Arch.Machine {
	case elf.EM_X86_64:
		c = binread.New(r.Bytes(r.Arch.RegisterNamed("fs_base").Number), r.Arch.Format)
	case elf.EM_S390: // Access registers 0 and 1, behind the PSW and the general registers.
		c = binread.New(general, r.Arch.Format)
		c.Skip(16 + 16*8)
	case elf.EM_386: // The base of the descriptor that gs selects.
		gs := binread.New(general, r.Arch.Format)
		gs.Skip(10 * 4)
		c = binread.New(r.Set(set386TLS), r.Arch.Format)
		for entry := gs.U32() & 0xffff >> 3; c.More() && c.U32() != entry; {
			c.Skip(12)
		}
	default:
		c = binread.New(r.Set(SetARMTLS), r.Arch.Format)
	}
	pointer = Addr(c.Word())
	return pointer, c.Err() == nil
}
