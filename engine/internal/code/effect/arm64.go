package effect

import (
	"encoding/binary"
	"math/bits"

	"golang.org/x/arch/arm64/arm64asm"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/code/serial"
)

// arm64 is an instruction on its way to effects. Its operands are read from the bits, since arm64asm hides its immediates.
// The classes are those of the Arm Architecture Reference Manual, section C4.1.
type arm64 struct {
	*Instruction
	word uint64
	addr arch.Addr
}

func (w arm64) field(low, width int) uint64 { return w.word >> low & (1<<width - 1) }
func (w arm64) signed(low, width int) int64 { return binread.SignExtend(w.field(low, width), width) }
func (w arm64) bit(at int) bool             { return w.word>>at&1 != 0 }

// orSP, source and result name the register in a field. Number 31 is SP, or else reads as zero and is written to nowhere.
func (w arm64) orSP(low int) arch.Reg { return arch.Reg(w.field(low, 5)) }

func (w arm64) source(low int) arch.Reg { return w.unlessSP(low, Zero) }
func (w arm64) result(low int) arch.Reg { return w.unlessSP(low, scratch) }

func (w arm64) unlessSP(low int, instead arch.Reg) arch.Reg {
	if w.orSP(low) == arch.ARM64.SP {
		return instead
	}
	return w.orSP(low)
}

// width is that of the operation, in bytes.
func (w arm64) width() int { return 4 << w.field(31, 1) }

// write moves scratch into a register, at the operation's width.
func (w arm64) write(reg arch.Reg) {
	if w.width() == 8 {
		w.add(Set, reg, scratch, 0)
	} else {
		w.sized(Extend, reg, scratch, 0, 4)
	}
}

func (in *Instruction) decodeARM64(_ Code, addr arch.Addr, code []byte) {
	if len(code) < 4 {
		in.Flow = Unusable
		return
	}
	in.Size = 4
	w := arm64{in, uint64(binary.LittleEndian.Uint32(code)), addr}
	switch word := w.word; {
	case word>>16 == 0: // udf
		in.Flow, in.Padding = Traps, true
	case word&0x1c000000 == 0x10000000 && w.withImmediate():
	case word&0x1c000000 == 0x14000000 && w.control():
	case word&0x0a000000 == 0x08000000:
		w.transfer()
	case word&0x0e000000 == 0x0a000000 && w.withRegisters():
	case word&0xffa0f800 == 0x04205000: // addvl, addpl
		w.use(w.orSP(16))
		w.clobber(w.orSP(0))
	default:
		w.unfollowed(code[:4])
	}
}

func (w arm64) control() bool {
	const above, notAbove, nop = 8, 9, 0xd503201f
	switch word := w.word; {
	case word&0x7c000000 == 0x14000000: // b, bl
		w.Flow, w.Target = [...]Flow{Jump, Call}[w.field(31, 1)], w.addr.Add(4*w.signed(0, 26))
	case word&0xff000000 == 0x54000000: // b.cond
		w.Flow, w.Target = Branch, w.addr.Add(4*w.signed(5, 19))
		w.Limits = w.field(0, 4) == above || w.field(0, 4) == notAbove
	case word&0x7c000000 == 0x34000000: // cbz, cbnz, tbz, tbnz
		w.Flow, w.Target = Branch, w.addr.Add(4*w.signed(5, 19-5*int(w.field(25, 1))))
		w.add(Compare, scratch, w.source(0), 0)
	case word&0xfffffbff == 0xd65f0bff: // retaa, retab
		w.Flow = Returns
	case word&0xfffffc1f == 0xd65f0000:
		w.Flow = Returns
		w.add(Set, arch.ARM64.Return, w.source(5), 0)
	case word&0xfedff000 == 0xd61f0000: // br, blr, and those that authenticate
		w.Flow = [...]Flow{Jump, Call}[w.field(21, 1)]
		w.add(Set, Destination, w.source(5), 0)
	case word&0xffe0001f == 0xd4200000, word&0xffe0001f == 0xd4400000: // brk, hlt
		w.Flow = Traps
	case word&0xffe0001f == 0xd4000001: // svc
		w.use(0, 1, 2, 3, 4, 5)
		w.clobber(0)
	case word&0xfffff01f == nop: // Hints. Those that sign a pointer leave its address.
		w.Padding = true
	default:
		return false
	}
	return true
}

func (w arm64) withImmediate() bool {
	switch w.field(23, 3) {
	case 0, 1: // adr, adrp
		w.relative = true
		offset := binread.SignExtend(w.field(5, 19)<<2|w.field(29, 2), 21)
		if w.bit(31) {
			w.add(Set, w.result(0), Zero, int64(w.addr&^0xfff)+offset<<12)
		} else {
			w.add(Set, w.result(0), Zero, int64(w.addr)+offset)
		}
	case 2: // add, sub, cmp
		number := int64(w.field(10, 12) << (12 * w.field(22, 1)))
		if w.bit(29) && w.bit(30) {
			w.sized(Compare, scratch, w.orSP(5), number, w.width())
		}
		w.add(Set, scratch, w.orSP(5), number*w.sign())
		w.write(w.unlessFlags(w.bit(29)))
	case 4: // and, orr, eor
		w.add(Set, operand, Zero, int64(w.bitMask()))
		w.logic(w.unlessFlags(w.field(29, 2) == 3))
	case 5:
		w.moveWide()
	case 6:
		return w.bitField()
	default:
		return false
	}
	return true
}

func (w arm64) sign() int64 { return 1 - 2*int64(w.field(30, 1)) }

// unlessFlags gives the result's register, which may be SP except where the flags are set.
func (w arm64) unlessFlags(sets bool) arch.Reg {
	if sets {
		return w.result(0)
	}
	return w.orSP(0)
}

// logic combines the first source with operand.
func (w arm64) logic(into arch.Reg) {
	w.add(Set, scratch, operand, 0)
	if w.source(5) != Zero || w.field(29, 2) != 1 { // Otherwise it is a move.
		w.add([...]Operation{And, Or, Xor, And}[w.field(29, 2)], scratch, w.source(5), 0)
	}
	w.write(into)
}

// bitMask decodes the immediate of a logical operation: a rotated run of ones, repeated.
func (w arm64) bitMask() uint64 {
	size := 1 << max(bits.Len64(w.field(22, 1)<<6|^w.field(10, 6)&63)-1, 1)
	ones, turn := w.field(10, 6)&uint64(size-1)+1, int(w.field(16, 6))
	mask := uint64(1)<<ones - 1
	for ; size < 64; size *= 2 {
		mask |= mask << size
	}
	return bits.RotateLeft64(mask, -turn)
}

func (w arm64) moveWide() {
	shift := 16 * w.field(21, 2)
	number := int64(w.field(5, 16) << shift)
	switch w.field(29, 2) {
	case 0: // movn
		w.add(Set, scratch, Zero, ^number)
	case 3: // movk
		w.add(Set, scratch, Zero, ^(0xffff << shift))
		w.add(And, scratch, w.source(0), 0)
		w.add(Set, scratch, scratch, number)
	default:
		w.add(Set, scratch, Zero, number)
	}
	w.write(w.result(0))
}

// bitField takes sbfm and ubfm, which stand for the shifts and the extensions.
func (w arm64) bitField() bool {
	extend, shift := Extend, ShiftRight
	switch w.field(29, 2) {
	case 0:
		extend, shift = SignExtend, ShiftSigned
	case 1, 3:
		return false
	}
	top, turn, width := int64(w.field(10, 6)), int64(w.field(16, 6)), 8*int64(w.width())
	switch {
	case extend == Extend && top+1 == turn: // lsl
		w.add(Set, scratch, w.source(5), 0)
	case top == 7, top == 15, top == 31, top == 63:
		w.sized(extend, scratch, w.source(5), 0, int(top+1)/8)
	default:
		w.add(Set, scratch, w.source(5), 0)
		w.add(ShiftLeft, scratch, Zero, 63-top)
		w.add(shift, scratch, Zero, 63-top)
	}
	if top >= turn {
		w.add(shift, scratch, Zero, turn)
	} else {
		w.add(ShiftLeft, scratch, Zero, (width-turn)&63)
	}
	w.write(w.result(0))
	return true
}

func (w arm64) withRegisters() bool {
	const rotate = 3
	switch word := w.word; {
	case word&0x1fe00000 == 0x0b200000: // add, sub, of an extended register
		w.extended(w.source(16), w.field(13, 3))
		w.add(Set, scratch, w.orSP(5), 0)
		w.add(Increase, scratch, operand, w.sign()<<w.field(10, 3))
		w.write(w.unlessFlags(w.bit(29)))
	case word&0x1f200000 == 0x0b000000 && w.field(22, 2) != rotate: // Of a shifted one.
		w.shifted()
		w.add(Set, scratch, w.source(5), 0)
		w.add(Increase, scratch, operand, w.sign())
		w.write(w.result(0))
	case word&0x1f200000 == 0x0a000000 && w.field(22, 2) != rotate: // and, orr, eor, mov
		w.shifted()
		w.logic(w.result(0))
	case word&0x7fe00000 == 0x1b000000: // madd, msub
		w.add(Set, operand, w.source(5), 0)
		w.add(Multiply, operand, w.source(16), 0)
		w.add(Set, scratch, w.source(10), 0)
		w.add(Increase, scratch, operand, 1-2*int64(w.field(15, 1)))
		w.write(w.result(0))
	default:
		return false
	}
	return true
}

// extended puts the low part of a register into operand.
func (w arm64) extended(reg arch.Reg, option uint64) {
	if size := 1 << (option & 3); size == 8 {
		w.add(Set, operand, reg, 0)
	} else {
		w.sized([...]Operation{Extend, SignExtend}[option>>2], operand, reg, 0, size)
	}
}

// shifted puts the second source into operand.
func (w arm64) shifted() {
	kind, amount := w.field(22, 2), int64(w.field(10, 6))
	if kind == 0 {
		w.add(Set, operand, w.source(16), 0)
	} else {
		w.extended(w.source(16), kind>>1<<2|2|w.field(31, 1))
	}
	if amount != 0 {
		w.add([...]Operation{ShiftLeft, ShiftRight, ShiftSigned}[kind], operand, Zero, amount)
	}
}

// unfollowed notes what any other instruction reads and writes. None of those changes SP.
func (w arm64) unfollowed(code []byte) {
	inst, err := serial.Decode(arm64asm.Decode, code)
	if err != nil { // Newer than the decoder.
		w.use(w.source(0), w.source(5), w.source(16))
		w.clobber(w.result(0))
		return
	}
	compares := inst.Op == arm64asm.CCMP || inst.Op == arm64asm.CCMN || inst.Op == arm64asm.TST || inst.Op == arm64asm.CMP
	for i, arg := range inst.Args {
		switch reg, isInteger := arm64Register(arg); {
		case !isInteger:
		case i > 0 || compares:
			w.use(reg)
		case w.word&0x1f800000 == 0x13000000: // bfm keeps some of its result's bits.
			w.use(reg)
		}
	}
	if _, shifts := inst.Args[2].(arm64asm.RegExtshiftAmount); shifts {
		w.use(w.source(16))
	}
	if reg, isInteger := arm64Register(inst.Args[0]); isInteger && !compares {
		w.clobber(reg)
	}
}

func arm64Register(arg arm64asm.Arg) (reg arch.Reg, isInteger bool) {
	if orSP, maybeSP := arg.(arm64asm.RegSP); maybeSP {
		return arch.Reg(orSP-arm64asm.RegSP(arm64asm.W0)) % 32, true
	}
	r, isRegister := arg.(arm64asm.Reg)
	reg = arch.Reg(r-arm64asm.W0) % 32
	return reg, isRegister && r <= arm64asm.XZR && reg != arch.ARM64.SP
}

func (c Code) arm64CallBefore(addr arch.Addr) (arch.Addr, bool) {
	var in Instruction
	in.decodeARM64(c, addr-4, c.read(addr-4, 4))
	return in.Target, in.Flow == Call && addr%4 == 0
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
