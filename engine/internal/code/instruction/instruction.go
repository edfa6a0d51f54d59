// Package instruction decodes single machine instructions: their text, where they branch,
// and, on x86 and arm64, how they touch memory.
package instruction

import (
	"fmt"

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

var decoders = map[*arch.Arch]func(in *Instruction, a *arch.Arch, code []byte, thumb bool){
	arch.AMD64:   (*Instruction).decodeX86,
	arch.I386:    (*Instruction).decodeX86,
	arch.ARM64:   (*Instruction).decodeARM64,
	arch.ARM:     (*Instruction).decodeARM,
	arch.S390X:   (*Instruction).decodeS390X,
	arch.PPC64LE: (*Instruction).decodePPC64LE,
}

// Decode reads the instruction at addr. On 32-bit Arm, thumb says which of the two encodings the code is in.
func Decode(space *memory.Space, addr arch.Addr, thumb bool) (Instruction, error) {
	decode := decoders[space.Arch]
	if decode == nil {
		return Instruction{}, fmt.Errorf("instructions for %s cannot be decoded", space.Arch.Name)
	}
	code, err := space.Bytes(addr, Longest)
	if err != nil {
		if code, err = space.View(addr); err != nil {
			return Instruction{}, err
		}
	}
	in := Instruction{Addr: addr, Result: None, Source: None}
	decode(&in, space.Arch, code, thumb)
	in.Size = min(in.Size, len(code))
	if in.Kind == Unknown {
		in.Text = fmt.Sprintf("(bytes % x)", code[:in.Size])
	}
	return in, nil
}
