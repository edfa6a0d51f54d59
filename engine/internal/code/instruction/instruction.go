// Package instruction decodes single machine instructions: their text, where they branch,
// and, on x86 and arm64, how they touch memory.
package instruction

import (
	"fmt"
	"strings"

	"golang.org/x/arch/arm/armasm"
	"golang.org/x/arch/s390x/s390xasm"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// None stands for a register that an operand does not have.
const None = ^arch.Reg(0)

// Longest is the size of the longest instruction on any architecture.
const Longest = 15

// Kind is what an instruction does, as far as a diagnosis cares.
type Kind uint8

// The kinds of instruction.
const (
	Other    Kind = iota // It may change any register.
	Plain                // It changes no integer register but Result.
	Load                 // Result takes the word at the first access.
	Constant             // Result takes Value.
	Copy                 // Result takes the register Source.
	Branch               // It may go to Target, or on.
	Jump                 // It goes to Target, or to where Source or the first access points.
	Call                 // Likewise.
	Return               // It goes to the address on the stack or in the link register.
	Divide               // By Source, or by what the first access reads.
	Trap                 // It is there to fail.
	Unknown              // It could not be decoded.
)

// Access is a read or write of Size bytes at Base + Index*Scale + Offset.
type Access struct {
	Base, Index arch.Reg
	Scale       uint64
	Offset      int64
	Size        int
	Reads       bool
	Writes      bool
	Opaque      bool // Its address depends on more than is told here.
}

// Address works out where an access goes.
func (a Access) Address(register func(arch.Reg) (uint64, error), wordSize int) (addr arch.Addr, known bool) {
	sum := uint64(a.Offset)
	for _, term := range []struct {
		reg   arch.Reg
		scale uint64
	}{{a.Base, 1}, {a.Index, a.Scale}} {
		if term.reg != None {
			value, err := register(term.reg)
			if err != nil {
				return 0, false
			}
			sum += value * term.scale
		}
	}
	return arch.Addr(sum & (1<<(8*wordSize) - 1)), !a.Opaque
}

// Instruction is one decoded instruction.
type Instruction struct {
	Addr           arch.Addr
	Size           int
	Text           string
	Kind           Kind
	Target         arch.Addr // Of a direct branch, or on s390x of any relative operand.
	Result, Source arch.Reg
	SourceSize     int
	Value          uint64
	Accesses       []Access
	Probe          bool    // It has the form by which compilers test the stack ahead of SP through a scratch register.
	Sum            *Access // Result takes its address. It is nil for all but additions of whole words.
}

// Decode reads the instruction at addr. On 32-bit Arm, thumb says which of the two encodings the code is in.
func Decode(space *memory.Space, addr arch.Addr, thumb bool) (Instruction, error) {
	code, err := space.Bytes(addr, Longest)
	if err != nil {
		if code, err = space.View(addr); err != nil {
			return Instruction{}, err
		}
	}
	in := Instruction{Addr: addr, Result: None, Source: None}
	switch space.Arch {
	case arch.AMD64, arch.I386:
		in.decodeX86(space.Arch, code)
	case arch.ARM64:
		in.decodeARM64(code)
	case arch.ARM:
		in.decodeARM(code, thumb)
	default:
		in.decodeS390X(code)
	}
	if in.Size = min(in.Size, len(code)); in.Kind == Unknown {
		in.Text = fmt.Sprintf("(bytes % x)", code[:in.Size])
	}
	return in, nil
}

func (in *Instruction) decodeARM(code []byte, thumb bool) {
	in.Size, in.Kind = 4, Unknown
	if thumb { // x/arch has no decoder for it, but the sizes are plain.
		if len(code) < 2 || code[1]>>3 < 0x1d {
			in.Size = 2
		}
	} else if inst, err := armasm.Decode(code, armasm.ModeARM); err == nil {
		in.Kind, in.Text = Other, armasm.GNUSyntax(inst)
		if offset, relative := inst.Args[0].(armasm.PCRel); relative {
			in.Kind, in.Target = Branch, in.Addr.Add(8+int64(offset))
		}
	}
}

func (in *Instruction) decodeS390X(code []byte) {
	in.Size, in.Kind = [...]int{2, 4, 4, 6}[code[0]>>6], Unknown
	if len(code) < in.Size {
		return
	}
	if inst, err := s390xasm.Decode(code); err == nil && inst.Op != 0 {
		in.Kind, in.Text = Other, s390xText(inst, uint64(in.Addr))
		for _, arg := range inst.Args { // Relative operands count halfwords.
			switch offset := arg.(type) {
			case s390xasm.RegIm16:
				in.Target = in.Addr.Add(2 * int64(int16(offset)))
			case s390xasm.RegIm32:
				in.Target = in.Addr.Add(2 * int64(int32(offset)))
			}
		}
	}
}

// s390xText writes vector instructions on registers in their basic form, as s390xasm panics on the short forms of some.
func s390xText(inst s390xasm.Inst, pc uint64) string {
	var operands []string
	for _, arg := range inst.Args {
		if _, inMemory := arg.(s390xasm.Base); inMemory || inst.Enc>>57 != 0xe6>>1 {
			return strings.TrimSpace(s390xasm.GNUSyntax(inst, pc))
		} else if arg != nil {
			operands = append(operands, arg.String(pc))
		}
	}
	return inst.Op.String() + " " + strings.Join(operands[:max(len(operands)-1, 0)], ",") // The last holds the registers' top bits.
}
