package codeflow

import (
	"golang.org/x/arch/arm/armasm"
	"golang.org/x/arch/s390x/s390xasm"

	"cairn/engine/arch"
	"cairn/engine/internal/binread"
)

// CallBefore reports whether a call ends at addr, and gives its target, or 0 for an indirect call.
func (c Code) CallBefore(addr arch.Addr) (target arch.Addr, found bool) {
	switch c.Arch {
	case arch.ARM:
		return c.armCallBefore(addr)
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

func (c Code) armCallBefore(addr arch.Addr) (arch.Addr, bool) {
	code := c.read(addr-4, 4)
	if len(code) < 4 {
		return 0, false
	}
	// Package armasm has no Thumb, so BL, BLX and BLX with a register are matched here.
	first, second := c.Arch.Uint(code[:2]), c.Arch.Uint(code[2:])
	if first&0xf800 == 0xf000 && second&0xc000 == 0xc000 {
		sign := first >> 10 & 1
		i1, i2 := ^(second>>13^sign)&1, ^(second>>11^sign)&1
		target := addr.Add(binread.SignExtend(sign<<24|i1<<23|i2<<22|first&0x3ff<<12|second&0x7ff<<1, 25))
		if second&0x1000 == 0 {
			target &^= 3
		}
		return target, true
	}
	if second&0xff87 == 0x4780 {
		return 0, true
	}
	in, err := armasm.Decode(code, armasm.ModeARM)
	if family := in.Op &^ 15; err != nil || addr%4 != 0 || family != armasm.BL_EQ && family != armasm.BLX_EQ {
		return 0, false
	}
	if offset, direct := in.Args[0].(armasm.PCRel); direct {
		return addr.Add(4 + int64(offset)), true
	}
	return 0, true
}

func (c Code) s390xCallBefore(addr arch.Addr) (arch.Addr, bool) {
	for _, size := range [...]int{6, 4, 2} {
		start := addr - arch.Addr(size)
		code := c.read(start, size)
		if len(code) < size || addr%2 != 0 {
			continue
		}
		switch in, err := s390xasm.Decode(code); {
		case err != nil || in.Len != size || in.Args[0] != s390xasm.R14:
		case in.Op == s390xasm.BRASL, in.Op == s390xasm.BRAS:
			return start.Add(2 * c.Arch.Int(code[2:])), true
		case in.Op == s390xasm.BASR:
			return 0, true
		}
	}
	return 0, false
}
