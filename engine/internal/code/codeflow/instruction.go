// Package codeflow works out how to step over a frame from its machine code alone. It follows the
// instructions with symbolic values, from a function's entry to the frame's address, or from there to a return.
package codeflow

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// Code is a target's instructions.
type Code struct {
	Arch   *arch.Arch
	Memory memory.Reader
}

// flow is where control goes after an instruction.
type flow uint8

const (
	onward   flow = iota
	call          // To target, or with 0 to somewhere unknown.
	jump          // Likewise.
	branch        // To target, or onward.
	returns       // To the address in the register arch.Return.
	traps         // Nowhere.
	unusable      // It cannot be read or decoded.
)

// instruction is what matters of one to the stack.
type instruction struct {
	size     int
	flow     flow
	target   arch.Addr
	effects  []effect
	optional bool // It may be skipped.
	governs  int  // So many that follow may be.
}

type operation uint8

const (
	clobber  operation = iota // reg = something new
	set                       // reg = base + offset
	load                      // reg = [base + offset]
	store                     // [base + offset] = reg
	increase                  // reg += base * offset
)

type effect struct {
	operation operation
	reg, base arch.Reg
	offset    int64
}

// Registers that no machine has, behind the integer registers of those that are analysed.
const (
	zero      arch.Reg = 33 + iota // Always 0.
	scratch                        // Any operand that is not followed.
	address                        // Holds an address while its base register changes.
	registers                      // Their count.
)

func (i *instruction) add(operation operation, reg, base arch.Reg, offset int64) {
	i.effects = append(i.effects, effect{operation, reg, base, offset})
}

func (i *instruction) clobber(regs ...arch.Reg) {
	for _, reg := range regs {
		i.add(clobber, reg, zero, 0)
	}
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
