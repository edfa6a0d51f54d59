package codeflow

import (
	"strings"

	"golang.org/x/arch/arm64/arm64asm"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/code/serial"
)

// decodeARM64 reads the operands that matter from the bits, since arm64asm hides its immediates.
func (c Code) decodeARM64(addr arch.Addr) instruction {
	code := c.read(addr, 4)
	if len(code) < 4 {
		return instruction{flow: unusable}
	}
	in, word := instruction{size: 4}, c.Arch.Uint(code)
	field := func(low, width int) uint64 { return word >> low & (1<<width - 1) }
	signed := func(low, width int) int64 { return binread.SignExtend(field(low, width), width) }
	d, n := arch.Reg(field(0, 5)), arch.Reg(field(5, 5))
	sign := 1 - 2*int64(field(30, 1))
	switch {
	case word&0xbf800000 == 0x91000000: // add or sub, of an immediate
		in.add(set, d, n, sign*int64(field(10, 12)<<(12*field(22, 1))))
	case word&0xbfe0fc00 == 0x8b206000 && d == n: // add or sub, of a register, as to SP for a large frame
		in.add(increase, d, orZero(field(16, 5)), sign)
	case word&0xffe0ffe0 == 0xaa0003e0: // mov
		in.add(set, orScratch(field(0, 5)), orZero(field(16, 5)), 0)
	case word&0x7f800000 == 0x52800000: // movz
		in.add(set, orScratch(field(0, 5)), zero, int64(field(5, 16)<<(16*field(21, 2))))
	case word&0x3a000000 == 0x28000000: // ldp or stp, of any width
		vector, width := field(26, 1), field(30, 2)
		size := int64(4) << (width >> (1 - vector))
		mode := [...]indexing{plainOffset, postIndex, plainOffset, preIndex}[field(23, 2)]
		in.transfer(field(22, 1) == 1, vector == 1, size, n, signed(15, 7)*size, mode, field(0, 5), field(10, 5))
	case word&0x3b200000 == 0x38000000: // ldr or str, with nine bits of offset
		mode := [...]indexing{plainOffset, postIndex, plainOffset, preIndex}[field(10, 2)]
		in.transfer(field(22, 2) != 0, field(26, 1) == 1, 1<<field(30, 2), n, signed(12, 9), mode, field(0, 5))
	case word&0xffc00000 == 0xf9000000, word&0xffc00000 == 0xf9400000: // ldr or str, of 64 bits
		in.transfer(field(22, 1) == 1, false, 8, n, int64(8*field(10, 12)), plainOffset, field(0, 5))
	case word&0xfffffbff == 0xd65f0bff: // retaa, retab
		in.flow = returns
	case word&0xfedff800 == 0xd61f0800: // braa, blraa and their kin
		in.flow = [...]flow{jump, call}[field(21, 1)]
	case word>>16 == 0: // udf
		in.flow = traps
	default:
		in.decodeOtherARM64(addr, code)
	}
	return in
}

func (in *instruction) decodeOtherARM64(addr arch.Addr, code []byte) {
	inst, err := serial.Decode(arm64asm.Decode, code)
	if err != nil { // Newer than the decoder. Such instructions leave the stack alone.
		in.clobber(orScratch(uint64(code[0] & 31)))
		return
	}
	for _, arg := range inst.Args {
		if offset, relative := arg.(arm64asm.PCRel); relative {
			in.target = addr.Add(int64(offset))
		}
	}
	switch inst.Op {
	case arm64asm.BL, arm64asm.BLR:
		in.flow = call
	case arm64asm.B, arm64asm.BR:
		in.flow = jump
		if inst.Args[1] != nil {
			in.flow = branch
		}
	case arm64asm.CBZ, arm64asm.CBNZ, arm64asm.TBZ, arm64asm.TBNZ:
		in.flow = branch
	case arm64asm.RET:
		in.flow = returns
		in.add(set, arch.ARM64.Return, arch.Reg(inst.Enc>>5&31), 0)
	case arm64asm.BRK, arm64asm.HLT:
		in.flow = traps
	case arm64asm.CMP, arm64asm.CMN, arm64asm.TST, arm64asm.CCMP, arm64asm.CCMN:
	default:
		if name := inst.Op.String(); !strings.HasPrefix(name, "ST") || strings.Contains(name, "X") { // An exclusive store reports.
			in.clobber(arm64Register(inst.Args[0]))
		}
	}
}

func arm64Register(arg arm64asm.Arg) arch.Reg {
	r, isRegister := arg.(arm64asm.Reg)
	if orSP, maybeSP := arg.(arm64asm.RegSP); maybeSP {
		return arch.Reg(orSP-arm64asm.RegSP(arm64asm.W0)) % 32
	}
	if !isRegister || r > arm64asm.XZR {
		return scratch
	}
	return orScratch(uint64(r-arm64asm.W0) % 32)
}

// orZero and orScratch name an operand where number 31 is not SP: as a source, and as a destination.
func orZero(number uint64) arch.Reg {
	if number == 31 {
		return zero
	}
	return arch.Reg(number)
}

func orScratch(number uint64) arch.Reg {
	if number == 31 {
		return scratch
	}
	return arch.Reg(number)
}

type indexing uint8

const (
	plainOffset indexing = iota
	preIndex
	postIndex
)

// transfer adds the effects of loading or storing consecutive registers.
func (in *instruction) transfer(loads, vector bool, size int64, base arch.Reg, offset int64, mode indexing, numbers ...uint64) {
	in.add(set, address, base, offset)
	if mode == postIndex {
		in.add(set, address, base, 0)
	}
	if mode != plainOffset {
		in.add(set, base, base, offset)
	}
	for i, number := range numbers {
		switch reg := orScratch(number); {
		case vector:
		case size == 8 && loads:
			in.add(load, reg, address, 8*int64(i))
		case size == 8:
			in.add(store, reg, address, 8*int64(i))
		case loads:
			in.clobber(reg)
		}
	}
}

func (c Code) arm64CallBefore(addr arch.Addr) (arch.Addr, bool) {
	in := c.decodeARM64(addr - 4)
	return in.target, in.flow == call && addr%4 == 0
}

// arm64Slot gives the word that the entry of the PLT at addr loads, or 0.
func (c Code) arm64Slot(_, addr arch.Addr) arch.Addr {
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
