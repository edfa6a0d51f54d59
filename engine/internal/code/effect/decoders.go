package effect

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
)

// decoder reads one processor's code. What is nil is not done there.
type decoder struct {
	decode     func(in *Instruction, c Code, addr arch.Addr, code []byte)
	longest    int // Of instructions.
	callBefore func(Code, arch.Addr) (target arch.Addr, found bool)
	// slot gives the word of the global offset table through which the call that ends at end goes on from target, or 0.
	slot func(c Code, end, target arch.Addr) arch.Addr
}

var decoders = map[*arch.Arch]decoder{
	arch.AMD64:   {(*Instruction).decodeX86, instruction.Longest, Code.x86CallBefore, Code.amd64Slot},
	arch.I386:    {(*Instruction).decodeX86, instruction.Longest, Code.x86CallBefore, nil},
	arch.ARM64:   {(*Instruction).decodeARM64, 4, Code.arm64CallBefore, Code.arm64Slot},
	arch.ARM:     {(*Instruction).decodeARM, 4, Code.armCallBefore, nil},
	arch.S390X:   {nil, 6, Code.s390xCallBefore, nil},
	arch.PPC64LE: {nil, 4, Code.ppc64leCallBefore, nil},
}

// Analysable reports whether the processor's instructions are followed.
func (c Code) Analysable() bool { return decoders[c.Arch].decode != nil }

// Decode reads the instruction at addr.
func (c Code) Decode(addr arch.Addr) Instruction {
	d, start := decoders[c.Arch], addr
	if d.decode == nil {
		return Instruction{Flow: Unusable}
	}
	if c.Arch.Thumb {
		start &^= 1
	}
	var in Instruction
	d.decode(&in, c, addr, c.read(start, d.longest))
	return in
}

// CallBefore reports whether a call ends at addr, and gives its target, or 0 for an indirect call.
func (c Code) CallBefore(addr arch.Addr) (target arch.Addr, found bool) {
	if callBefore := decoders[c.Arch].callBefore; callBefore != nil {
		return callBefore(c, addr)
	}
	return 0, false
}

// Slot gives the word of the global offset table through which the stub at addr jumps on, or 0 for any other code.
func (c Code) Slot(addr arch.Addr) arch.Addr {
	if slotOf := decoders[c.Arch].slot; slotOf != nil && addr != 0 {
		return slotOf(c, 0, addr)
	}
	return 0
}

// Destination gives where the call that ends at addr went, through the global offset table if need be, or 0 where that is not known.
func (c Code) Destination(addr arch.Addr) arch.Addr {
	target, _ := c.CallBefore(addr)
	if slotOf := decoders[c.Arch].slot; slotOf != nil {
		slot := slotOf(c, addr, target)
		if word := c.read(slot, c.Arch.WordSize); slot != 0 && len(word) == c.Arch.WordSize {
			return arch.Addr(c.Arch.Uint(word))
		}
	}
	return target
}
