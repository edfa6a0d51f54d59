package instruction

import (
	"encoding/binary"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/code/serial"
)

var arm64Kinds = map[arm64asm.Op]Kind{
	arm64asm.BL: Call, arm64asm.BLR: Call, arm64asm.BR: Jump, arm64asm.RET: Return, arm64asm.BRK: Trap,
	arm64asm.MOV: Plain, arm64asm.ADD: Plain, arm64asm.SUB: Plain, arm64asm.AND: Plain, arm64asm.ADRP: Plain, arm64asm.CMP: Plain, arm64asm.NOP: Plain,
}

func (in *Instruction) decodeARM64(_ *arch.Arch, code []byte, _ bool) {
	in.Size, in.Kind = 4, Unknown
	inst, err := serial.Decode(arm64asm.Decode, code)
	if err != nil {
		return
	}
	word := binary.LittleEndian.Uint32(code)
	field := func(shift, width int) uint64 { return uint64(word>>shift) & (1<<width - 1) }
	in.Kind, in.Text = arm64Kinds[inst.Op], strings.TrimSpace(arm64asm.GNUSyntax(inst))
	in.Probe = inst.Op == arm64asm.STR && inst.Args[0] == arm64asm.XZR
	switch {
	case in.Kind >= Jump && field(25, 7) == 0b1101011:
		in.Source = arch.Reg(field(5, 5))
	case word&0xffe0ffe0 == 0xaa0003e0 && field(16, 5) != 31: // mov Xd, Xm
		in.Kind, in.Result, in.Source = Copy, arch.Reg(field(0, 5)), arch.Reg(field(16, 5))
	case in.Kind == Plain && inst.Op != arm64asm.CMP && inst.Op != arm64asm.NOP:
		in.Result = arch.Reg(field(0, 5))
	}
	switch base := arch.Reg(field(5, 5)); {
	case field(23, 9) == 0b100100010: // add Xd, Xn, #imm
		in.Sum = &Access{Base: base, Index: None, Offset: int64(field(10, 12) << (12 * field(22, 1)))}
	case field(21, 11) == 0b10001011000 && base != 31 && field(16, 5) != 31: // add Xd, Xn, Xm, lsl #shift
		in.Sum = &Access{Base: base, Index: arch.Reg(field(16, 5)), Scale: 1 << field(10, 6)}
	}
	if inst.Op == arm64asm.PRFM || inst.Op == arm64asm.PRFUM { // A prefetch never faults.
		return
	}
	for _, arg := range inst.Args {
		switch operand := arg.(type) {
		case arm64asm.PCRel:
			if field(26, 3) == 0b101 {
				in.Kind, in.Target = max(in.Kind, Branch), in.Addr.Add(int64(operand))
			} else if inst.Op == arm64asm.ADRP {
				in.Kind, in.Value = Constant, uint64((in.Addr &^ 0xfff).Add(int64(operand)))
			}
		case arm64asm.MemImmediate:
			in.arm64Access(inst.Op, field, operand.Mode)
		case arm64asm.MemExtend:
			in.arm64Access(inst.Op, field, arm64asm.AddrOffset)
		}
	}
}

// arm64Access reads a load or store from its encoding, as arm64asm keeps the offsets to itself.
func (in *Instruction) arm64Access(op arm64asm.Op, field func(shift, width int) uint64, mode arm64asm.AddrMode) {
	loads, vector, scale := strings.HasPrefix(op.String(), "LD"), field(26, 1) == 1, field(30, 2)
	access := Access{Base: arch.Reg(field(5, 5)), Index: None, Reads: loads, Writes: !loads}
	single := field(27, 3) == 0b111
	if single && vector && field(23, 1) == 1 {
		scale = 4
	}
	access.Size = 1 << scale
	switch {
	case field(27, 3) == 0b101: // A pair.
		scale = 2 + scale>>1
		if vector {
			scale = 2 + field(30, 2)
		}
		access.Offset, access.Size = binread.SignExtend(field(15, 7), 7)<<scale, 2<<scale
	case single && field(24, 1) == 1:
		access.Offset = int64(field(10, 12) << scale)
	case single && field(21, 1) == 1:
		access.Index, access.Scale, access.Opaque = arch.Reg(field(16, 5)), 1<<(scale*field(12, 1)), field(13, 2) != 0b11
	case single:
		access.Offset = binread.SignExtend(field(12, 9), 9)
	}
	if mode == arm64asm.AddrPostIndex || mode == arm64asm.AddrPostReg {
		access.Offset = 0
	}
	in.Accesses = append(in.Accesses, access)
	if single && mode == arm64asm.AddrOffset {
		in.Kind = Plain
		if loads && !vector {
			in.Result = arch.Reg(field(0, 5))
			if scale == 3 {
				in.Kind = Load
			}
		}
	}
}
