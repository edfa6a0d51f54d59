package unwind

import "cairn/engine/arch"

// Sample is a [Thread] as a profiler records it: some registers and a copy of the stack.
// Any number of samples can be walked in one address space, whose accessors then need no stack: see [Images].
type Sample struct {
	Arch       *arch.Arch
	Registers  map[arch.Reg]uint64
	StackStart arch.Addr
	Stack      []byte
}

// Bytes gives the contents of a register that was recorded.
func (s *Sample) Bytes(reg arch.Reg) []byte {
	if value, recorded := s.Registers[reg]; recorded {
		return s.Arch.Encode(value, s.Arch.WordSize)
	}
	return nil
}
