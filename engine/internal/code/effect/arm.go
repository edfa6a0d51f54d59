package effect

import (
	"math/bits"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// 32-bit Arm is matched by its bits, since armasm has no Thumb. Only the instructions that build a frame, take it down or
// jump are followed: a preserved register is saved before any other writes it. An odd address stands for Thumb code.

const (
	armSP, armLR, armPC arch.Reg = 13, 14, 15
	always                       = 0xe
	neonTransfer                 = 0xf4 // The top byte of vld and vst, which have no condition.
)

// InMode marks an address as Thumb code unless the words around it have the condition "always", as most of Arm's do.
func (c Code) InMode(addr arch.Addr) arch.Addr {
	if !c.Arch.Thumb {
		return addr
	}
	unconditional := 0
	for at := addr - 8; at < addr+24 && addr%4 == 0; at += 4 {
		if word := c.read(at, 4); len(word) == 4 && (word[3]>>4 == always || word[3] == neonTransfer) {
			unconditional++
		}
	}
	if unconditional >= 4 {
		return addr
	}
	return addr | 1
}

func (in *Instruction) decodeARM(c Code, addr arch.Addr, code []byte) {
	if len(code) < 4 {
		in.Flow = Unusable
		return
	}
	in.Size = 4
	switch first, second := c.Arch.Uint(code[:2]), c.Arch.Uint(code[2:4]); {
	case addr&1 == 0:
		in.decodeA32(addr, second<<16|first)
	case first >= 0xe800:
		in.decodeWideThumb(addr, first<<16|second)
	default:
		in.Size = 2
		in.decodeThumb(addr, first)
	}
}

// move pushes or pops the registers of a mask.
func (in *Instruction) move(pops bool, mask uint64) {
	size := 4 * int64(bits.OnesCount64(mask))
	if !pops {
		in.add(Set, armSP, armSP, -size)
	}
	for offset := int64(0); mask != 0; offset, mask = offset+4, mask&(mask-1) {
		in.moveOne(pops, arch.Reg(bits.TrailingZeros64(mask)), offset)
	}
	if pops {
		in.add(Set, armSP, armSP, size)
	}
}

func (in *Instruction) moveOne(loads bool, reg arch.Reg, offset int64) {
	switch {
	case loads && reg == armPC:
		in.Flow = Returns
		in.sized(Load, armLR, armSP, offset, 4)
	case loads:
		in.sized(Load, reg, armSP, offset, 4)
	default:
		in.sized(Store, reg, armSP, offset, 4)
	}
}

// moveIndexed stores registers after lowering SP by an amount, or loads them before raising it.
func (in *Instruction) moveIndexed(loads bool, amount uint64, regs ...uint64) {
	if !loads {
		in.add(Set, armSP, armSP, -int64(amount))
	}
	for i, reg := range regs {
		in.moveOne(loads, arch.Reg(reg&15), 4*int64(i))
	}
	if loads {
		in.add(Set, armSP, armSP, int64(amount))
	}
}

// assign sets a register to another plus an offset, which for PC is a return or a jump.
func (in *Instruction) assign(to, from uint64, offset int64) {
	switch reg, base := arch.Reg(to&15), arch.Reg(from&15); {
	case reg == armPC && base == armLR:
		in.Flow = Returns
	case reg == armPC:
		in.Flow = Jump
	case base == armPC:
		in.clobber(reg)
	default:
		in.add(Set, reg, base, offset)
	}
}

// decodeShared takes what Arm and Thumb-2 encode alike.
func (in *Instruction) decodeShared(word uint64) {
	switch high := word >> 16 & 0xfff; {
	case high == 0x92d, high == 0x8bd: // push, pop
		in.move(high == 0x8bd, word&0xffff)
	case high&^0x40 == 0xd2d, high&^0x40 == 0xcbd: // vpush, vpop
		in.moveIndexed(high&0x10 != 0, word&0xff*4)
	}
}

func (in *Instruction) decodeA32(addr arch.Addr, word uint64) {
	rotated := int64(bits.RotateLeft32(uint32(word&0xff), -int(word>>7&30)))
	condition, d, n := word>>28, word>>12, word>>16
	switch body := word & 0x0fffffff; {
	case body>>25 == 5:
		in.Flow, in.Target = [...]Flow{Jump, Call}[body>>24&1], addr.Add(8+4*binread.SignExtend(body, 24))
		if condition > always { // blx
			in.Flow, in.Target = Call, in.Target+arch.Addr(body>>23&2|1)
		}
	case condition > always:
	case body>>4 == 0x12fff3: // blx
		in.Flow = Call
	case body>>4 == 0x12fff1, body&0xfff0ff0 == 0x1a00000: // bx, mov
		in.assign(d, word, 0)
	case body>>21 == 0x14:
		in.assign(d, n, rotated)
	case body>>21 == 0x12:
		in.assign(d, n, -rotated)
	case body>>16 == 0x52d, body>>16 == 0x49d:
		in.moveIndexed(body>>20&1 != 0, word&0xfff, d)
	case body>>26 == 1 && body>>20&1 != 0 && d&15 == 15, body&0xfe0f000 == 0x080f000: // ldr pc, add pc
		in.Flow = Jump
	case body&0xf20f000 == 0x000d000 && body&0x90 != 0x90: // Arithmetic on SP.
		in.clobber(armSP)
	default:
		in.decodeShared(word)
	}
	in.Optional = condition < always && (in.Flow != Onward || in.Effects != nil)
}

func (in *Instruction) decodeThumb(addr arch.Addr, half uint64) {
	low, amount := half>>8&7, int64(half&0xff)
	switch high := half>>4&8 | half&7; {
	case half&0xfe00 == 0xb400:
		in.move(false, half&0xff|half&0x100<<6)
	case half&0xfe00 == 0xbc00:
		in.move(true, half&0xff|half&0x100<<7)
	case half>>8 == 0xb0:
		in.add(Set, armSP, armSP, amount&0x7f*4*(1-amount>>7*2))
	case half>>11 == 0x15:
		in.assign(low, uint64(armSP), 4*amount)
	case half>>12 == 3:
		in.assign(low, low, amount*(1-int64(half>>10&2)))
	case half>>8 == 0x44 && high >= uint64(armSP):
		in.assign(high, uint64(armPC), 0)
	case half>>8 == 0x46:
		in.assign(high, half>>3, 0)
	case half>>7 == 0x8e: // bx
		in.assign(uint64(armPC), half>>3, 0)
	case half>>7 == 0x8f: // blx
		in.Flow = Call
	case half>>8 == 0xde:
		in.Flow = Traps
	case half>>12 == 0xd && half>>8 != 0xdf:
		in.Flow, in.Target = Branch, addr.Add(4+2*binread.SignExtend(half, 8))
	case half>>11 == 0x1c:
		in.Flow, in.Target = Jump, addr.Add(4+2*binread.SignExtend(half, 11))
	case half&0xf500 == 0xb100: // cbz, cbnz
		in.Flow, in.Target = Branch, addr.Add(4+int64(half>>3&0x40|half>>2&0x3e))
	case half>>8 == 0xbf && half&15 != 0: // it
		in.Governs = 4 - bits.TrailingZeros64(half)
	}
}

func (in *Instruction) decodeWideThumb(addr arch.Addr, word uint64) {
	high, d, n := word>>16, word>>8, word>>16
	plain := word>>15&0x800 | word>>4&0x700 | word&0xff
	expanded := int64(bits.RotateLeft32(uint32(plain|0x80)&0xff, -int(plain>>7)))
	if plain < 0x100 {
		expanded = int64(plain)
	}
	sign, j1, j2 := word>>26&1, word>>13&1, word>>11&1
	switch immediate := high & 0xfbe0; {
	case word&0xf8008000 == 0xf0008000 && word&0x5000 != 0: // b, bl, blx
		offset := sign<<24 | (j1^sign^1)<<23 | (j2^sign^1)<<22 | high&0x3ff<<12 | word&0x7ff<<1
		in.Flow, in.Target = [...]Flow{Jump, Call}[word>>14&1], addr.Add(4+binread.SignExtend(offset, 25))
		if word&0x1000 == 0 {
			in.Target &^= 3
		}
	case word&0xf8008000 == 0xf0008000:
		if high>>7&7 != 7 {
			in.Flow, in.Target = Branch, addr.Add(4+binread.SignExtend(sign<<20|j2<<19|j1<<18|high&0x3f<<12|word&0x7ff<<1, 21))
		}
	case d&15 == 15 && high>>11 == 0x1e: // A comparison.
	case immediate == 0xf100, immediate == 0xf1a0:
		in.assign(d, n, expanded*(1-int64(high>>6&2)))
	case immediate == 0xf200, immediate == 0xf2a0:
		in.assign(d, n, int64(plain)*(1-int64(high>>6&2)))
	case word&0xffff0f00 == 0xf84d0d00, word&0xffff0f00 == 0xf85d0b00:
		in.moveIndexed(high&0x10 != 0, word&0xff, word>>12)
	case high == 0xe96d, high == 0xe8fd:
		in.moveIndexed(high&0x10 != 0, word&0xff*4, word>>12, word>>8)
	case high == 0xf8dd && word>>12&15 == uint64(armLR):
		in.moveOne(true, armLR, int64(word&0xfff))
	case high&0xfff0 == 0xe8d0 && word&0xffe0 == 0xf000, high&0xff70 == 0xf850 && word>>12&15 == 15: // tbb, tbh, ldr pc
		in.Flow = Jump
	case high&0xfe00 == 0xea00 && d&15 == uint64(armSP):
		in.clobber(armSP)
	case high>>12 == always:
		in.decodeShared(word)
	}
}

func (c Code) armCallBefore(addr arch.Addr) (arch.Addr, bool) {
	for _, start := range [...]arch.Addr{addr - 4 | 1, addr - 2 | 1, addr - 4} {
		var in Instruction
		in.decodeARM(c, start, c.read(start&^1, 4))
		if in.Flow == Call && start&^1+arch.Addr(in.Size) == addr && (start&1 != 0 || start%4 == 0) {
			return in.Target &^ 1, true
		}
	}
	return 0, false
}
