package instruction

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
)

// X86Register gives the DWARF number of the integer register that arg is or is part of, and the size of that part. It is None for any other operand.
func X86Register(a *arch.Arch, arg x86asm.Arg) (reg arch.Reg, size int) {
	switch r, _ := arg.(x86asm.Reg); {
	case x86asm.AL <= r && r <= x86asm.BL:
		return a.FromEncoding(int(r - x86asm.AL)), 1
	case x86asm.AH <= r && r <= x86asm.R15B:
		return a.FromEncoding(int(r - x86asm.AH)), 1
	case x86asm.AX <= r && r <= x86asm.R15:
		return a.FromEncoding(int(r-x86asm.AX) % 16), 2 << ((r - x86asm.AX) / 16)
	}
	return None, 0
}

var x86Kinds = map[x86asm.Op]Kind{
	x86asm.CALL: Call, x86asm.JMP: Jump, x86asm.RET: Return, x86asm.DIV: Divide, x86asm.IDIV: Divide,
	x86asm.UD1: Trap, x86asm.UD2: Trap, x86asm.HLT: Trap,
	x86asm.MOV: Plain, x86asm.MOVZX: Plain, x86asm.MOVSX: Plain, x86asm.MOVSXD: Plain, x86asm.LEA: Plain, x86asm.NOP: Plain,
	x86asm.ADD: Plain, x86asm.SUB: Plain, x86asm.AND: Plain, x86asm.OR: Plain, x86asm.XOR: Plain, x86asm.INC: Plain, x86asm.DEC: Plain,
	x86asm.SHL: Plain, x86asm.SHR: Plain, x86asm.SAR: Plain, x86asm.CMP: Plain, x86asm.TEST: Plain, x86asm.PXOR: Plain,
	x86asm.MOVSD_XMM: Plain, x86asm.MOVSS: Plain, x86asm.MOVUPS: Plain, x86asm.MOVAPS: Plain, x86asm.MOVDQA: Plain, x86asm.MOVDQU: Plain,
}

// X86 decodes an instruction, and reports whether it is one.
func X86(a *arch.Arch, code []byte) (x86asm.Inst, bool) {
	if bytes.HasPrefix(code, endBranch[:3]) && len(code) >= 4 { // endbr and rdssp, which x86asm lacks.
		return x86asm.Inst{Op: x86asm.NOP, Len: 4}, true
	}
	inst, err := x86asm.Decode(code, 8*a.WordSize)
	size := NewerX86Size(a, code)
	return inst, err == nil && inst.Op != 0 && (size == 0 || size == inst.Len)
}

var endBranch = []byte{0xf3, 0x0f, 0x1e, 0xfa}

// X86Target gives where a direct branch at addr goes.
func X86Target(a *arch.Arch, inst x86asm.Inst, addr arch.Addr) (target arch.Addr, direct bool) {
	offset, direct := inst.Args[0].(x86asm.Rel)
	return addr.Add(int64(inst.Len)+int64(offset)) & arch.Addr(a.CodeMask), direct
}

func (in *Instruction) decodeX86(a *arch.Arch, code []byte, _ bool) {
	inst, known := X86(a, code)
	if !known {
		in.Size, in.Kind = max(NewerX86Size(a, code), 1), Unknown
		return
	}
	in.Size, in.Kind, in.Text = inst.Len, x86Kinds[inst.Op], x86asm.GNUSyntax(inst, uint64(in.Addr), nil)
	if bytes.HasPrefix(code, endBranch[:3]) && code[3]&^1 == endBranch[3] {
		in.Text = "endbr"
	}
	first, firstSize := X86Register(a, inst.Args[0])
	if target, direct := X86Target(a, inst, in.Addr); direct {
		in.Kind, in.Target = max(in.Kind, Branch), target
	}
	onlyReads := in.Kind >= Jump || inst.Op == x86asm.CMP || inst.Op == x86asm.TEST
	if !onlyReads {
		in.Result = first
	} else if inst.Args[0] != x86asm.AH {
		in.Source, in.SourceSize = first, firstSize
	}
	for i, arg := range inst.Args {
		if operand, isMemory := arg.(x86asm.Mem); isMemory && inst.Op != x86asm.LEA && inst.Op != x86asm.NOP {
			access := X86Access(a, &inst, operand, in.Addr.Add(int64(inst.Len)))
			access.Writes = i == 0 && !onlyReads && !X86ReadsFirst(inst.Op)
			access.Reads = !access.Writes || !X86Overwrites(inst.Op)
			in.Accesses = append(in.Accesses, access)
		}
	}
	second, secondSize := X86Register(a, inst.Args[1])
	switch {
	case inst.Op == x86asm.PUSH, inst.Op == x86asm.CALL:
		in.Accesses = append(in.Accesses, Access{Base: a.SP, Index: None, Offset: -int64(a.WordSize), Size: a.WordSize, Writes: true})
	case inst.Op == x86asm.POP, inst.Op == x86asm.RET:
		in.Accesses = append(in.Accesses, Access{Base: a.SP, Index: None, Size: a.WordSize, Reads: true})
	case inst.Op == x86asm.MOV && firstSize == a.WordSize && len(in.Accesses) == 1:
		in.Kind = Load
	case inst.Op == x86asm.MOV && firstSize == a.WordSize && secondSize == a.WordSize:
		in.Kind, in.Source = Copy, second
	case firstSize == a.WordSize:
		in.Sum = in.x86Sum(a, inst, first, second)
	}
}

// x86Sum reads an addition to a register, or gives nil.
func (in *Instruction) x86Sum(a *arch.Arch, inst x86asm.Inst, first, second arch.Reg) *Access {
	switch operand := inst.Args[1].(type) {
	case x86asm.Mem:
		if sum := X86Access(a, &inst, operand, in.Addr.Add(int64(inst.Len))); inst.Op == x86asm.LEA && !sum.Opaque && operand.Base != x86asm.RIP {
			return &sum
		}
	case x86asm.Imm:
		if inst.Op == x86asm.ADD {
			return &Access{Base: first, Index: None, Offset: int64(operand)}
		}
	case x86asm.Reg:
		if inst.Op == x86asm.ADD {
			return &Access{Base: first, Index: second, Scale: 1}
		}
	}
	return nil
}

// X86Access takes apart a memory operand of the instruction that ends at end.
func X86Access(a *arch.Arch, inst *x86asm.Inst, operand x86asm.Mem, end arch.Addr) Access {
	access := Access{Scale: uint64(operand.Scale), Offset: int64(int32(operand.Disp)), Size: max(inst.MemBytes, 1)}
	access.Base, _ = X86Register(a, operand.Base)
	access.Index, _ = X86Register(a, operand.Index)
	if operand.Base == x86asm.RIP {
		access.Offset += int64(end)
	} else if inst.Opcode>>26 == 0xa0>>2 { // Only these four moves hold a whole address.
		access.Offset = operand.Disp
	}
	masked := slices.ContainsFunc(inst.Args[1:], func(arg x86asm.Arg) bool { r, _ := arg.(x86asm.Reg); return x86asm.K1 <= r && r <= x86asm.K7 })
	narrow := inst.AddrSize != 0 && inst.AddrSize != 8*a.WordSize // x86asm leaves it zero for AVX.
	access.Opaque = masked || narrow || operand.Segment == x86asm.FS || operand.Segment == x86asm.GS || (operand.Index != 0 && access.Index == None)
	return access
}

// X86ReadsFirst tells the other instructions whose first operand is no destination.
func X86ReadsFirst(op x86asm.Op) bool {
	name := op.String()
	x87Load := name[0] == 'F' && !strings.Contains(name, "ST") && !strings.Contains(name, "SAVE")
	return x87Load || op == x86asm.PUSH || op == x86asm.MUL || op == x86asm.IMUL || op == x86asm.DIV || op == x86asm.IDIV ||
		op == x86asm.BT || op == x86asm.LDMXCSR || strings.HasPrefix(name, "CMPS") || strings.HasPrefix(name, "PREFETCH")
}

// X86Overwrites tells the instructions that write their destination without reading it.
func X86Overwrites(op x86asm.Op) bool {
	name := op.String()
	moves := strings.Contains(name, "MOV") && !strings.HasPrefix(name, "CMOV")
	return moves || strings.Contains(name, "ST") || strings.HasPrefix(name, "SET") || strings.Contains(name, "EXTR") || op == x86asm.POP
}
