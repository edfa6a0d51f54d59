package effect

import (
	"cmp"
	"encoding/binary"

	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
)

// x86FlowAt gives an instruction's size and flow alone.
func (c Code) x86FlowAt(addr arch.Addr) (Instruction, x86asm.Inst) {
	var in Instruction
	inst, known := instruction.X86(c.Arch, c.read(addr, instruction.Longest))
	if !known {
		return Instruction{Flow: Unusable}, inst
	}
	in.x86Flow(c.Arch, &inst, addr)
	return in, inst
}

// plainBranch reads a direct call, jump or branch that has no prefix. Those are a quarter of all instructions, and none repeats.
func (in *Instruction) plainBranch(addr arch.Addr, code []byte) bool {
	const longest, notAbove = 6, 6
	if len(code) < longest {
		return false
	}
	switch first := code[0]; {
	case first == 0xe8 && binary.LittleEndian.Uint32(code[1:]) != 0:
		in.Flow, in.Size = Call, 5
	case first == 0xe9:
		in.Flow, in.Size = Jump, 5
	case first == 0xeb:
		in.Flow, in.Size = Jump, 2
	case first&0xf0 == 0x70:
		in.Flow, in.Size, in.Limits = Branch, 2, first&0xe == notAbove
	case first == 0x0f && code[1]&0xf0 == 0x80:
		in.Flow, in.Size, in.Limits = Branch, 6, code[1]&0xe == notAbove
	default:
		return false
	}
	offset := int64(int8(code[1]))
	if in.Size > 2 {
		offset = int64(int32(binary.LittleEndian.Uint32(code[in.Size-4:])))
	}
	in.Target = addr.Add(int64(in.Size) + offset)
	return true
}

func (in *Instruction) x86Flow(a *arch.Arch, inst *x86asm.Inst, addr arch.Addr) {
	in.Size = inst.Len
	if target, direct := instruction.X86Target(a, *inst, addr); direct {
		in.Flow, in.Target = Branch, target
	}
	switch inst.Op {
	case x86asm.CALL:
		in.Flow = Call
	case x86asm.JMP:
		in.Flow = Jump
	case x86asm.JA, x86asm.JBE:
		in.Limits = true
	case x86asm.RET:
		in.Flow = Returns
	case x86asm.HLT, x86asm.UD1, x86asm.UD2, x86asm.LRET, x86asm.LJMP, x86asm.IRET, x86asm.IRETD, x86asm.IRETQ:
		in.Flow = Traps
	case x86asm.INT:
		if inst.Args[0] == x86asm.Imm(3) {
			in.Flow, in.Padding = Traps, true
		}
	}
}

// seeThroughThunk takes a call of __x86.get_pc_thunk for what it is, which sets one register, even a preserved one.
func (c Code) seeThroughThunk(in *Instruction) {
	const move, atSP, ret = 0x8b, 0x24, 0xc3
	if code := c.read(in.Target, 4); len(code) == 4 && code[0] == move && code[1]&0xc7 == 4 && code[2] == atSP && code[3] == ret {
		in.Flow = Onward
		in.clobber(arch.Reg(code[1] >> 3))
	}
}

func (c Code) x86CallBefore(addr arch.Addr) (arch.Addr, bool) {
	// A direct call comes first, since its last bytes can look like an indirect one.
	for _, size := range [...]int{5, 2, 3, 6, 7, 4, 8} {
		if in, _ := c.x86FlowAt(addr - arch.Addr(size)); in.Flow == Call && in.Size == size && (in.Target == 0 || c.Readable(in.Target)) {
			return in.Target, true
		}
	}
	return 0, false
}

func (c Code) amd64Slot(end, target arch.Addr) arch.Addr {
	const endBranch, setIndex = "\xf3\x0f\x1e\xfa", "\x41\xbb" // mold's entries put their index in r11d.
	addr := cmp.Or(target, end-6)                              // With -fno-plt, the call itself goes through the slot.
	if string(c.read(addr, len(endBranch))) == endBranch {
		addr += arch.Addr(len(endBranch))
	}
	if string(c.read(addr, len(setIndex))) == setIndex {
		addr += arch.Addr(len(setIndex) + 4)
	}
	in, inst := c.x86FlowAt(addr)
	if m, _ := inst.Args[0].(x86asm.Mem); m.Base == x86asm.RIP && (in.Flow == Jump || in.Flow == Call && inst.Len == 6 && target == 0) {
		return addr.Add(int64(in.Size) + int64(int32(m.Disp)))
	}
	return 0
}
