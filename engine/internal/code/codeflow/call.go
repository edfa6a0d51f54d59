package codeflow

import (
	"golang.org/x/arch/s390x/s390xasm"
	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// CallBefore reports whether a call ends at addr, and gives its target, or 0 for an indirect call.
func (c Code) CallBefore(addr arch.Addr) (target arch.Addr, found bool) {
	switch c.Arch {
	case arch.ARM:
		for _, start := range [...]arch.Addr{addr - 4 | 1, addr - 2 | 1, addr - 4} {
			if in := c.decode(start); in.flow == call && start&^1+arch.Addr(in.size) == addr && (start&1 != 0 || start%4 == 0) {
				return in.target &^ 1, true
			}
		}
		return 0, false
	case arch.S390X:
		return c.s390xCallBefore(addr)
	case arch.ARM64:
		in := c.decode(addr - 4)
		return in.target, in.flow == call && addr%4 == 0
	}
	// A direct call comes first, since its last bytes can look like an indirect one.
	for _, size := range [...]int{5, 2, 3, 6, 7, 4, 8} {
		if in, _ := c.decodeX86Plainly(addr - arch.Addr(size)); in.flow == call && in.size == size && (in.target == 0 || c.Readable(in.target)) {
			return in.target, true
		}
	}
	return 0, false
}

// Destination gives where the call that ends at addr went, through the global offset table if need be, or 0 where that is not known.
func (c Code) Destination(addr arch.Addr) arch.Addr {
	target, _ := c.CallBefore(addr)
	var slot arch.Addr
	switch {
	case c.Arch == arch.AMD64 && target == 0:
		slot = c.x86Slot(addr - 6) // As -fno-plt calls.
	case c.Arch == arch.AMD64:
		slot = c.x86Slot(target)
	case c.Arch == arch.ARM64 && target != 0:
		slot = c.arm64Slot(target)
	}
	if word := c.read(slot, c.Arch.WordSize); slot != 0 && len(word) == c.Arch.WordSize {
		return arch.Addr(c.Arch.Uint(word))
	}
	return target
}

// x86Slot gives the word through which the code at addr jumps or calls at once, or 0.
func (c Code) x86Slot(addr arch.Addr) arch.Addr {
	const endBranch, setIndex = "\xf3\x0f\x1e\xfa", "\x41\xbb" // mold's entries put their index in r11d.
	if string(c.read(addr, len(endBranch))) == endBranch {
		addr += arch.Addr(len(endBranch))
	}
	if string(c.read(addr, len(setIndex))) == setIndex {
		addr += arch.Addr(len(setIndex) + 4)
	}
	in, inst := c.decodeX86Plainly(addr)
	if m, _ := inst.Args[0].(x86asm.Mem); m.Base == x86asm.RIP && (in.flow == jump || in.flow == call && inst.Len == 6) {
		return addr.Add(int64(in.size) + int64(int32(m.Disp)))
	}
	return 0
}

// arm64Slot gives the word that the entry of the PLT at addr loads, or 0.
func (c Code) arm64Slot(addr arch.Addr) arch.Addr {
	const landingPad = "\x5f\x24\x03\xd5" // bti c
	if string(c.read(addr, 4)) == landingPad {
		addr += 4
	}
	code := c.read(addr, 8)
	if len(code) < 8 {
		return 0
	}
	page, load := c.Arch.Uint(code[:4]), c.Arch.Uint(code[4:])
	if page&0x9f00001f != 0x90000010 || load&0xffc003ff != 0xf9400211 { // adrp x16, page; ldr x17, [x16, offset]
		return 0
	}
	pages := binread.SignExtend(page>>5&0x7ffff<<2|page>>29&3, 21)
	return (addr &^ 0xfff).Add(pages<<12 + int64(load>>10&0xfff)*8)
}

func (c Code) s390xCallBefore(addr arch.Addr) (arch.Addr, bool) {
	for _, size := range [...]int{6, 4, 2} {
		start := addr - arch.Addr(size)
		code := make([]byte, 6) // With less, the decoder may panic.
		if copy(code, c.read(start, size)) < size || addr%2 != 0 {
			continue
		}
		switch in, err := s390xasm.Decode(code); {
		case err != nil || in.Len != size || in.Args[0] != s390xasm.R14:
		case in.Op == s390xasm.BRASL, in.Op == s390xasm.BRAS:
			return start.Add(2 * c.Arch.Int(code[2:size])), true
		case in.Op == s390xasm.BASR:
			return 0, true
		}
	}
	return 0, false
}
