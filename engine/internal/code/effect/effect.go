// Package effect says what machine instructions do to registers, memory and control, in a few operations that are the same
// on every processor. On x86 and arm64 nothing that an instruction changes is left out: what is not followed is clobbered.
package effect

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// Code is a target's instructions.
type Code struct {
	Arch   *arch.Arch
	Memory memory.Reader
}

// Flow is where control goes after an instruction.
type Flow uint8

// The kinds of flow.
const (
	Onward   Flow = iota
	Call          // To Target, or with 0 to the address in Destination.
	Jump          // Likewise.
	Branch        // To Target, or onward.
	Returns       // To the address in the register arch.Return.
	Traps         // Nowhere.
	Unusable      // It cannot be read or decoded.
)

// Instruction is what one does.
type Instruction struct {
	Size     int
	Flow     Flow
	Target   arch.Addr
	Effects  []Effect
	Optional bool // It may be skipped.
	Governs  int  // So many that follow may be.
	Padding  bool // It is of a kind that fills the gaps between code.
	Limits   bool // It branches on whether the register last compared is above the number, without sign.
	relative bool // Its effects depend on its address.
}

// Operation is the kind of an effect.
type Operation uint8

// The operations.
const (
	Clobber     Operation = iota // Reg = something new
	Set                          // Reg = Base + Offset
	Load                         // Reg = the Size bytes at Base + Offset
	Store                        // The Size bytes at Base + Offset = Reg. With no Size, any number of them.
	Increase                     // Reg += Base * Offset
	Extend                       // Reg = the low Size bytes of Base
	SignExtend                   // The same, with their sign.
	Insert                       // The low Size bytes of Reg = those of Base
	Multiply                     // Reg *= Base
	And                          // Reg &= Base
	Or                           // Reg |= Base
	Xor                          // Reg ^= Base
	ShiftLeft                    // Reg <<= Offset
	ShiftRight                   // Reg >>= Offset
	ShiftSigned                  // The same, with its sign.
	Use                          // Base goes into something that is not followed.
	Compare                      // Base is compared, and changes nothing. With a Size, it is compared with Offset.
)

// Effect is one step of an instruction.
type Effect struct {
	Operation Operation
	Size      uint8
	Reg, Base arch.Reg
	Offset    int64
}

// Registers that no machine has, behind the integer registers of those that are analysed.
const (
	Zero        arch.Reg = 33 + iota // Always 0.
	Destination                      // Where an indirect call or jump goes.
	scratch                          // A result on its way, or one that goes nowhere.
	operand                          // A second operand that is in no register.
	Address                          // Of an operand in memory.
	Registers                        // Their count.
)

func (in *Instruction) add(operation Operation, reg, base arch.Reg, offset int64) {
	in.sized(operation, reg, base, offset, 0)
}

func (in *Instruction) sized(operation Operation, reg, base arch.Reg, offset int64, size int) {
	in.Effects = append(in.Effects, Effect{operation, uint8(size), reg, base, offset})
}

func (in *Instruction) clobber(regs ...arch.Reg) {
	for _, reg := range regs {
		in.add(Clobber, reg, Zero, 0)
	}
}

func (in *Instruction) use(regs ...arch.Reg) {
	for _, reg := range regs {
		in.add(Use, scratch, reg, 0)
	}
}

// storeUnknown writes something that is not followed.
func (in *Instruction) storeUnknown(base arch.Reg, offset int64, size int) {
	in.clobber(scratch)
	in.sized(Store, scratch, base, offset, size)
}

// Return is what a function does to go back to its caller, once its frame is taken down.
func Return(a *arch.Arch) Instruction {
	in := Instruction{Flow: Returns}
	if a.Return == a.PC {
		in.pop(a, a.PC)
	}
	return in
}

// read gives up to n bytes at addr; fewer where the code ends, which in a file may be at any byte.
func (c Code) read(addr arch.Addr, n int) []byte {
	data := make([]byte, n)
	if c.Memory.ReadMemory(addr, data) == nil {
		return data
	}
	size := 0
	for size < n-1 && c.Memory.ReadMemory(addr, data[:size+1]) == nil {
		size++
	}
	return data[:size]
}

// Readable reports whether the code at addr is at hand.
func (c Code) Readable(addr arch.Addr) bool { return len(c.read(addr, 1)) > 0 }
