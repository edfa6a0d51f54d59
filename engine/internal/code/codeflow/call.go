package codeflow

import (
	"golang.org/x/arch/s390x/s390xasm"

	"cairn/engine/arch"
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
