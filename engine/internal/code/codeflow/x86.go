package codeflow

import (
	"cmp"

	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	machine "cairn/engine/internal/code/instruction"
)

// x86Operand gives the register that arg is, if it is a whole one; else scratch.
func (c Code) x86Operand(arg x86asm.Arg) arch.Reg {
	if reg, size := machine.X86Register(c.Arch, arg); size == c.Arch.WordSize {
		return reg
	}
	return scratch
}

// x86Address takes apart a memory operand that is a register plus an offset.
func (c Code) x86Address(arg x86asm.Arg) (base arch.Reg, offset int64, simple bool) {
	m, isMemory := arg.(x86asm.Mem)
	base = c.x86Operand(m.Base)
	return base, int64(int32(m.Disp)), isMemory && m.Index == 0 && m.Segment == 0 && base != scratch
}

// decodeX86Plainly gives an instruction's size and flow.
func (c Code) decodeX86Plainly(addr arch.Addr) (instruction, x86asm.Inst) {
	inst, known := machine.X86(c.Arch, c.read(addr, machine.Longest))
	if !known {
		return instruction{flow: unusable}, inst
	}
	in := instruction{size: inst.Len}
	if target, direct := machine.X86Target(c.Arch, inst, addr); direct {
		in.flow, in.target = branch, target
	}
	switch inst.Op {
	case x86asm.CALL:
		in.flow = call
	case x86asm.JMP:
		in.flow = jump
	case x86asm.RET:
		in.flow = returns
	case x86asm.HLT, x86asm.UD1, x86asm.UD2, x86asm.LRET, x86asm.LJMP, x86asm.IRET, x86asm.IRETD, x86asm.IRETQ:
		in.flow = traps
	case x86asm.INT:
		if inst.Args[0] == x86asm.Imm(3) {
			in.flow = traps
		}
	}
	return in, inst
}

func (c Code) decodeX86(addr arch.Addr) instruction {
	in, inst := c.decodeX86Plainly(addr)
	a, word := c.Arch, int64(c.Arch.WordSize)
	first, second := c.x86Operand(inst.Args[0]), c.x86Operand(inst.Args[1])
	push := func(reg arch.Reg) {
		in.add(store, reg, a.SP, -word)
		in.add(set, a.SP, a.SP, -word)
	}
	pop := func(reg arch.Reg) {
		in.add(set, a.SP, a.SP, word)
		in.add(load, reg, a.SP, -word)
	}
	amount, immediate := inst.Args[1].(x86asm.Imm)
	to, toOffset, toMemory := c.x86Address(inst.Args[0])
	from, fromOffset, fromMemory := c.x86Address(inst.Args[1])
	switch op := inst.Op; {
	case op == x86asm.CALL && in.target == addr.Add(int64(in.size)): // To learn its own address.
		in.flow = onward
		push(scratch)
	case op == x86asm.CALL && a == arch.I386:
		c.seeThroughThunk(&in)
	case op == x86asm.RET:
		pop(a.Return)
	case op == x86asm.PUSH, op == x86asm.PUSHFD, op == x86asm.PUSHFQ:
		push(first)
	case op == x86asm.POP, op == x86asm.POPFD, op == x86asm.POPFQ:
		pop(first)
	case op == x86asm.LEAVE:
		in.add(set, a.SP, a.FP, 0)
		pop(a.FP)
	case op == x86asm.ADD && immediate && first != scratch:
		in.add(set, first, first, int64(int32(amount)))
	case op == x86asm.SUB && immediate && first != scratch:
		in.add(set, first, first, -int64(int32(amount)))
	case op == x86asm.LEA && fromMemory && first != scratch:
		in.add(set, first, from, fromOffset)
	case op == x86asm.MOV && first != scratch && second != scratch:
		in.add(set, first, second, 0)
	case op == x86asm.MOV && first != scratch && fromMemory:
		in.add(load, first, from, fromOffset)
	case op == x86asm.MOV && toMemory:
		in.add(store, second, to, toOffset)
	case op == x86asm.CMP, op == x86asm.TEST, op == x86asm.BT, op == x86asm.NOP, in.flow != onward:
	default:
		c.clobberX86(&in, inst)
	}
	return in
}

// clobberX86 notes the preserved registers that any other instruction may write.
func (c Code) clobberX86(in *instruction, inst x86asm.Inst) {
	written := []x86asm.Arg{inst.Args[0]}
	switch inst.Op {
	case x86asm.XCHG, x86asm.XADD:
		if inst.Args[0] == inst.Args[1] { // Padding.
			return
		}
		written = append(written, inst.Args[1])
	case x86asm.CPUID:
		written = append(written, x86asm.EBX)
	case x86asm.ENTER, x86asm.PUSHAD, x86asm.POPAD:
		written = append(written, x86asm.ESP, x86asm.EBP)
	}
	for _, arg := range inst.Args[:2] { // The string instructions advance their pointers.
		if m, _ := arg.(x86asm.Mem); m.Segment == x86asm.ES || m.Segment == x86asm.DS {
			written = append(written, m.Base)
		}
	}
	for _, arg := range written {
		if reg, size := machine.X86Register(c.Arch, arg); size > 0 {
			in.clobber(reg)
		}
	}
}

// seeThroughThunk takes a call of __x86.get_pc_thunk for what it is, which sets one register, even a preserved one.
func (c Code) seeThroughThunk(in *instruction) {
	const move, atSP, ret = 0x8b, 0x24, 0xc3
	if code := c.read(in.target, 4); len(code) == 4 && code[0] == move && code[1]&0xc7 == 4 && code[2] == atSP && code[3] == ret {
		in.flow = onward
		in.clobber(arch.Reg(code[1] >> 3))
	}
}

func (c Code) x86CallBefore(addr arch.Addr) (arch.Addr, bool) {
	// A direct call comes first, since its last bytes can look like an indirect one.
	for _, size := range [...]int{5, 2, 3, 6, 7, 4, 8} {
		if in, _ := c.decodeX86Plainly(addr - arch.Addr(size)); in.flow == call && in.size == size && (in.target == 0 || c.Readable(in.target)) {
			return in.target, true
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
	in, inst := c.decodeX86Plainly(addr)
	if m, _ := inst.Args[0].(x86asm.Mem); m.Base == x86asm.RIP && (in.flow == jump || in.flow == call && inst.Len == 6) {
		return addr.Add(int64(in.size) + int64(int32(m.Disp)))
	}
	return 0
}
