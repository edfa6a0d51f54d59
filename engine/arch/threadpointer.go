package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
)

// ThreadPointer gives the address from which a thread finds its own variables, where it was recorded.
func (r Registers) ThreadPointer() (pointer Addr, known bool) {
	named := func(name string) []byte { return r.Bytes(r.Arch.RegisterNamed(name).Number) }
	var c binread.Cursor
	switch r.Arch.Machine {
	case elf.EM_X86_64:
		c = binread.New(named("fs_base"), r.Arch.Format)
	case elf.EM_S390:
		c = binread.New(slices.Concat(named("a0"), named("a1")), r.Arch.Format)
	case elf.EM_386: // The base of the descriptor that gs selects.
		c = binread.New(r.Set(Set386TLS), r.Arch.Format)
		for entry := r.Arch.Uint(named("gs")) & 0xffff >> 3; c.More() && c.Uint(4) != entry; {
			c.Skip(12)
		}
	default:
		c = binread.New(r.Set(SetARMTLS), r.Arch.Format)
	}
	pointer = Addr(c.Word())
	return pointer, c.Err() == nil
}
