package codeflow

import "cairn/engine/arch"

// decoder reads one processor's code. What is nil is not done there.
type decoder struct {
	decode     func(Code, arch.Addr) instruction
	callBefore func(Code, arch.Addr) (target arch.Addr, found bool)
	// slot gives the word of the global offset table through which the call that ends at end goes on from target, or 0.
	slot func(c Code, end, target arch.Addr) arch.Addr
}

var decoders = map[*arch.Arch]decoder{
	arch.AMD64: {Code.decodeX86, Code.x86CallBefore, Code.amd64Slot},
	arch.I386:  {Code.decodeX86, Code.x86CallBefore, nil},
	arch.ARM64: {Code.decodeARM64, Code.arm64CallBefore, Code.arm64Slot},
	arch.ARM:   {Code.decodeARM, Code.armCallBefore, nil},
	arch.S390X: {nil, Code.s390xCallBefore, nil},
}

// Analysable reports whether the processor's instructions are followed.
func (c Code) Analysable() bool { return decoders[c.Arch].decode != nil }

func (c Code) decode(addr arch.Addr) instruction {
	if decode := decoders[c.Arch].decode; decode != nil {
		return decode(c, addr)
	}
	return instruction{flow: unusable}
}

// CallBefore reports whether a call ends at addr, and gives its target, or 0 for an indirect call.
func (c Code) CallBefore(addr arch.Addr) (target arch.Addr, found bool) {
	if callBefore := decoders[c.Arch].callBefore; callBefore != nil {
		return callBefore(c, addr)
	}
	return 0, false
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
