package effect

import (
	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
)

// x86 is an instruction on its way to effects.
type x86 struct {
	*Instruction
	inst *x86asm.Inst
	arch *arch.Arch
	end  arch.Addr
}

// How instructions number the registers that some of them imply.
const (
	ax, cx, dx, bx, si, di, r11 = 0, 1, 2, 3, 6, 7, 11
)

func (in *Instruction) decodeX86(c Code, addr arch.Addr, code []byte) {
	a := c.Arch
	if a.WordSize == 8 && in.plainBranch(addr, code) {
		return
	}
	inst, known := instruction.X86(a, code)
	if !known {
		in.unknownX86(a, instruction.NewerX86Size(a, code))
		return
	}
	in.x86Flow(a, &inst, addr)
	x := x86{in, &inst, a, addr.Add(int64(inst.Len))}
	switch {
	case inst.Op == x86asm.CALL && in.Target == x.end: // To learn its own address.
		in.Flow = Onward
		in.clobber(scratch)
		in.push(a, scratch)
	case inst.Op == x86asm.CALL && in.Target != 0 && a == arch.I386:
		c.seeThroughThunk(in)
	case (in.Flow == Call || in.Flow == Jump) && in.Target == 0:
		in.add(Set, Destination, x.read(inst.Args[0]), 0)
	case in.Flow == Returns:
		in.pop(a, a.Return)
	case in.Flow == Onward:
		x.compute()
	case inst.Op == x86asm.LOOP, inst.Op == x86asm.LOOPE, inst.Op == x86asm.LOOPNE:
		x.change(cx)
	case inst.Op == x86asm.XBEGIN:
		x.change(ax)
	}
}

// unknownX86 takes an instruction that is newer than the decoder. Where its size is known, it may change all but SP.
func (in *Instruction) unknownX86(a *arch.Arch, size int) {
	in.Size = size
	if size == 0 {
		in.Flow = Unusable
		return
	}
	for number := range 2 * a.WordSize {
		if reg := a.FromEncoding(number); reg != a.SP {
			in.use(reg)
			in.clobber(reg)
		}
	}
	in.storeUnknown(a.SP, -redZone, 0)
}

// redZone is how far below SP a function may keep data.
const redZone = 128

func (in *Instruction) push(a *arch.Arch, reg arch.Reg) {
	in.sized(Store, reg, a.SP, -int64(a.WordSize), a.WordSize)
	in.add(Set, a.SP, a.SP, -int64(a.WordSize))
}

func (in *Instruction) pop(a *arch.Arch, reg arch.Reg) {
	in.add(Set, a.SP, a.SP, int64(a.WordSize))
	in.sized(Load, reg, a.SP, -int64(a.WordSize), a.WordSize)
}

func (x x86) compute() {
	first, second := x.inst.Args[0], x.inst.Args[1]
	switch op := x.inst.Op; op {
	case x86asm.NOP:
		x.Padding = true
	case x86asm.MOV:
		x.write(first, x.read(second))
	case x86asm.MOVZX:
		x.sized(Extend, scratch, x.read(second), 0, x.sizeOf(second))
		x.write(first, scratch)
	case x86asm.MOVSX, x86asm.MOVSXD:
		x.sized(SignExtend, scratch, x.read(second), 0, x.sizeOf(second))
		x.write(first, scratch)
	case x86asm.CDQE:
		x.sized(SignExtend, ax, ax, 0, 4)
	case x86asm.LEA:
		m, _ := second.(x86asm.Mem)
		base, offset := x.address(m)
		x.add(Set, scratch, base, offset)
		x.write(first, scratch)
	case x86asm.PUSH, x86asm.PUSHFD, x86asm.PUSHFQ:
		x.push(x.arch, x.read(first))
	case x86asm.POP, x86asm.POPFD, x86asm.POPFQ:
		x.pop(x.arch, scratch)
		x.write(first, scratch)
	case x86asm.LEAVE:
		x.add(Set, x.arch.SP, x.arch.FP, 0)
		x.pop(x.arch, x.arch.FP)
	case x86asm.CMP, x86asm.TEST, x86asm.BT:
		x.compare(first, second)
	case x86asm.XCHG:
		x.Padding = first == second && x.sizeOf(first) != 4
		if !x.Padding {
			x.add(Set, Destination, x.read(second), 0)
			x.add(Set, scratch, x.read(first), 0)
			x.write(first, Destination)
			x.write(second, scratch)
		}
	default:
		if x.arithmetic(first, second) {
			x.write(first, scratch)
		} else {
			x.unfollowed()
		}
	}
}

func (x x86) compare(first, second x86asm.Arg) {
	if number, immediate := second.(x86asm.Imm); immediate && x.inst.Op == x86asm.CMP {
		x.sized(Compare, scratch, x.read(first), int64(number), x.sizeOf(first))
		return
	}
	x.add(Compare, scratch, x.read(first), 0)
	x.add(Compare, scratch, x.read(second), 0)
}

// arithmetic leaves the result in scratch, and reports whether the instruction is one that it knows.
func (x x86) arithmetic(first, second x86asm.Arg) bool {
	combine := func(operation Operation, with x86asm.Arg, factor int64) {
		x.add(Set, scratch, x.read(first), 0)
		x.add(operation, scratch, x.read(with), factor)
	}
	count, immediate := second.(x86asm.Imm)
	count &= x86asm.Imm(max(32, 8*x.sizeOf(first)) - 1)
	switch op := x.inst.Op; {
	case (op == x86asm.XOR || op == x86asm.SUB) && first == second:
		x.add(Set, scratch, Zero, 0)
	case op == x86asm.ADD:
		combine(Increase, second, 1)
	case op == x86asm.SUB:
		combine(Increase, second, -1)
	case op == x86asm.INC:
		x.add(Set, scratch, x.read(first), 1)
	case op == x86asm.DEC:
		x.add(Set, scratch, x.read(first), -1)
	case op == x86asm.NEG:
		combine(Multiply, x86asm.Imm(-1), 0)
	case op == x86asm.NOT:
		combine(Xor, x86asm.Imm(-1), 0)
	case op == x86asm.AND:
		combine(And, second, 0)
	case op == x86asm.OR:
		combine(Or, second, 0)
	case op == x86asm.XOR:
		combine(Xor, second, 0)
	case op == x86asm.IMUL && x.inst.Args[2] != nil:
		x.add(Set, scratch, x.read(second), 0)
		x.add(Multiply, scratch, x.read(x.inst.Args[2]), 0)
	case op == x86asm.IMUL && second != nil:
		combine(Multiply, second, 0)
	case op == x86asm.SHL && immediate:
		x.add(Set, scratch, x.read(first), 0)
		x.add(ShiftLeft, scratch, Zero, int64(count))
	case op == x86asm.SHR && immediate:
		x.sized(Extend, scratch, x.read(first), 0, x.sizeOf(first))
		x.add(ShiftRight, scratch, Zero, int64(count))
	case op == x86asm.SAR && immediate:
		x.sized(SignExtend, scratch, x.read(first), 0, x.sizeOf(first))
		x.add(ShiftSigned, scratch, Zero, int64(count))
	default:
		return false
	}
	return true
}

// unfollowed notes what any other instruction reads, and all that it may write.
func (x x86) unfollowed() {
	op, args := x.inst.Op, &x.inst.Args
	for i, arg := range args {
		m, inMemory := arg.(x86asm.Mem)
		reg, size := instruction.X86Register(x.arch, arg)
		switch {
		case inMemory && (m.Segment == x86asm.ES || m.Segment == x86asm.DS) && x.isString():
			base, _ := x.address(m)
			x.use(base)
			if i == 0 && m.Segment == x86asm.ES {
				x.storeUnknown(base, 0, 0)
			}
			x.clobber(base)
			x.change(cx)
		case inMemory:
			x.read(arg)
		case size > 0 && (i > 0 || !instruction.X86Overwrites(op)):
			x.use(reg)
		}
	}
	if m, inMemory := args[0].(x86asm.Mem); !instruction.X86ReadsFirst(op) && (!inMemory || m.Segment != x86asm.ES) {
		x.clobber(scratch)
		x.write(args[0], scratch)
	}
	x.implied()
}

// isString reports whether the instruction is one of those that advance their pointers: opcodes 6c to 6f, and a4 to af.
func (x x86) isString() bool {
	code := x.inst.Opcode >> 24
	return code&^3 == 0x6c || code >= 0xa4 && code <= 0xaf
}

// implied changes the registers that an instruction writes besides its first operand.
func (x x86) implied() {
	switch x.inst.Op {
	case x86asm.MUL, x86asm.IMUL, x86asm.DIV, x86asm.IDIV, x86asm.RDTSC, x86asm.RDPMC, x86asm.RDMSR, x86asm.XGETBV:
		x.change(ax, dx)
	case x86asm.CMPXCHG8B, x86asm.CMPXCHG16B, x86asm.CPUID, x86asm.RDTSCP:
		x.change(ax, dx, cx)
		if x.inst.Op != x86asm.RDTSCP {
			x.use(x.arch.FromEncoding(bx))
		}
		if x.inst.Op == x86asm.CPUID {
			x.change(bx)
		}
	case x86asm.CWD, x86asm.CDQ, x86asm.CQO:
		x.use(x.arch.FromEncoding(ax))
		x.clobber(x.arch.FromEncoding(dx))
	case x86asm.CBW, x86asm.CWDE, x86asm.CMPXCHG, x86asm.LAHF, x86asm.XLATB, x86asm.INT, x86asm.SYSENTER:
		x.change(ax)
	case x86asm.PCMPESTRI, x86asm.PCMPISTRI, x86asm.VPCMPESTRI, x86asm.VPCMPISTRI:
		x.change(cx)
	case x86asm.SYSCALL:
		for _, number := range [...]int{di, si, dx, 10, 8, 9} {
			x.use(x.arch.FromEncoding(number))
		}
		x.change(ax, cx, r11)
	case x86asm.MASKMOVQ, x86asm.MASKMOVDQU, x86asm.VMASKMOVDQU:
		x.storeUnknown(x.arch.FromEncoding(di), 0, 16)
	case x86asm.XADD, x86asm.MULX:
		x.use(x.arch.FromEncoding(dx))
		x.write(x.inst.Args[1], scratch)
	case x86asm.ENTER, x86asm.PUSHAD, x86asm.POPAD:
		x.clobber(x.arch.SP, x.arch.FP)
	}
}

// change makes registers, by their encodings, into something new that may depend on what they held.
func (x x86) change(numbers ...int) {
	for _, number := range numbers {
		x.use(x.arch.FromEncoding(number))
		x.clobber(x.arch.FromEncoding(number))
	}
}

func (x x86) sizeOf(arg x86asm.Arg) int {
	if _, inMemory := arg.(x86asm.Mem); inMemory {
		return x.inst.MemBytes
	}
	_, size := instruction.X86Register(x.arch, arg)
	return size
}

func isHighByte(arg x86asm.Arg) bool {
	r, _ := arg.(x86asm.Reg)
	return x86asm.AH <= r && r <= x86asm.BH
}

// address works out a memory operand, as a register and an offset.
func (x x86) address(m x86asm.Mem) (base arch.Reg, offset int64) {
	access := instruction.X86Access(x.arch, x.inst, m, x.end)
	base, x.relative = access.Base, x.relative || m.Base == x86asm.RIP || m.Base == x86asm.EIP
	if base == instruction.None {
		base = Zero
	}
	if access.Index == instruction.None && !access.Opaque {
		return base, access.Offset
	}
	x.add(Set, Address, base, access.Offset)
	if access.Index != instruction.None {
		x.add(Increase, Address, access.Index, int64(access.Scale))
	}
	if access.Opaque {
		x.use(Address)
		x.clobber(Address)
	}
	return Address, 0
}

// read gives a register whose low bytes are an operand's.
func (x x86) read(arg x86asm.Arg) arch.Reg {
	switch arg := arg.(type) {
	case x86asm.Imm:
		x.add(Set, operand, Zero, int64(arg))
		return operand
	case x86asm.Mem:
		base, offset := x.address(arg)
		x.sized(Load, operand, base, offset, x.inst.MemBytes)
		return operand
	}
	reg, size := instruction.X86Register(x.arch, arg)
	switch {
	case size == 0:
		x.clobber(operand)
	case isHighByte(arg):
		x.add(Set, operand, reg, 0)
		x.add(ShiftRight, operand, Zero, 8)
	default:
		return reg
	}
	return operand
}

// write puts a register's low bytes into an operand.
func (x x86) write(arg x86asm.Arg, from arch.Reg) {
	if m, inMemory := arg.(x86asm.Mem); inMemory {
		base, offset := x.address(m)
		x.sized(Store, from, base, offset, x.inst.MemBytes)
		return
	}
	switch reg, size := instruction.X86Register(x.arch, arg); {
	case size == 0:
		x.use(from)
	case size == x.arch.WordSize:
		x.add(Set, reg, from, 0)
	case size == 4:
		x.sized(Extend, reg, from, 0, size)
	case isHighByte(arg):
		x.use(from, reg)
		x.clobber(reg)
	default:
		x.sized(Insert, reg, from, 0, size)
	}
}
