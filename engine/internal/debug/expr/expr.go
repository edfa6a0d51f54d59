// Package expr is the machine for DWARF expressions (DWARF 5, sections 2.5 and 2.6, with the GNU forms).
// It serves both unwind rules and the locations of variables.
package expr

import (
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
)

// Limits on one evaluation, far above what compilers emit.
const (
	MaxSteps = 100_000
	MaxCalls = 32
)

// ErrOptimisedOut reports a value for which the compiler left no location.
var ErrOptimisedOut = errors.New("optimised out")

// Program is an expression, with the unit that its operands refer to. Unwind rules have no unit.
type Program struct {
	Code []byte
	Unit Unit
}

// Unit is the unit of debug information that an expression came from.
type Unit interface {
	// ReferenceSize is the width of a reference to an entry in any unit.
	ReferenceSize() int
	// IndexedAddress reads an entry of .debug_addr.
	IndexedAddress(index uint64) (uint64, error)
	// BaseType reads the type at an offset in the unit.
	BaseType(offset uint64) (Type, error)
}

// Ref names an entry of debug information.
type Ref struct {
	Unit   Unit
	Offset uint64
	InUnit bool // Offset counts from the start of the unit, not of the section.
}

// Frame is what any expression may read.
type Frame interface {
	memory.Reader
	Register(arch.Reg) (uint64, error)
}

// Scope is what the expressions of debug information may read besides.
type Scope interface {
	Frame
	RegisterBytes(arch.Reg) ([]byte, error)
	CFA() (arch.Addr, error)
	// FrameBase gives the expression for the address from which variables are located.
	FrameBase() (Program, error)
	Bias() objfile.Bias
	ThreadLocal(offset uint64) (arch.Addr, error)
	// Passed gives what the caller passed to the function.
	Passed(Argument) (Value, error)
	// Procedure gives the location expression of an entry.
	Procedure(Ref) (Program, error)
	// ValueOf gives the current value of a variable.
	ValueOf(Ref) (uint64, error)
}

// Argument says which of a call's arguments is meant: the one in a register, or the one for a parameter.
type Argument struct {
	Register  arch.Reg
	Pointee   bool // What the register pointed to.
	Parameter Ref  // Set for a parameter that the optimiser removed.
}

// Kind is the sort of place that holds a piece of an object.
type Kind uint8

// The kinds of place.
const (
	Absent     Kind = iota // Nowhere; Err says why.
	InMemory               // At Addr.
	InRegister             // In Register.
	Computed               // Value is the piece itself.
	Literal                // Data is the piece itself.
	PointerTo              // A pointer that was optimised away, to Offset bytes into the variable Target.
)

// Piece is where a part of an object is.
type Piece struct {
	Kind      Kind
	Bits      uint64 // Its size; zero where it is the whole object.
	BitOffset uint64 // Of the part within its place.
	Addr      arch.Addr
	Register  arch.Reg
	Value     Value
	Data      []byte
	Target    Ref
	Offset    int64
	Err       error
	Constant  bool // Nothing of the target was read to compute it.
	FromEntry bool // The caller's call site was needed.
	Recovered bool // The machine code was.
}

// Address evaluates an unwind rule, with initial on the stack.
func Address(code []byte, a *arch.Arch, frame Frame, initial ...uint64) (uint64, error) {
	m := newMachine(a, frame, nil, initial)
	defer m.release()
	value := m.result(Program{Code: code})
	return value.Low, m.err
}

// Evaluate gives the value that a program leaves. An object's address, where given, starts on the stack.
func Evaluate(p Program, a *arch.Arch, scope Scope, object ...uint64) (Value, error) {
	m := newMachine(a, scope, scope, object)
	defer m.release()
	value := m.result(p)
	return value, m.err
}

// Locate evaluates a location description, and appends its pieces. One that cannot be found spoils only itself.
func Locate(pieces []Piece, p Program, a *arch.Arch, scope Scope, object ...uint64) []Piece {
	m := newMachine(a, scope, scope, object)
	defer m.release()
	m.run(p)
	if len(m.pieces) == 0 {
		m.endPiece(0, 0)
	} else if m.err != nil {
		m.endPiece(1<<32, 0) // All the rest.
	}
	return append(pieces, m.pieces...)
}

// Check decodes a program without running it, and reports the first operation that is unknown or cut short.
func Check(p Program, a *arch.Arch) error {
	for pending := [][]byte{p.Code}; len(pending) > 0; pending = pending[1:] {
		d := newDecoder(Program{pending[0], p.Unit}, a)
		for d.More() {
			if op := d.next(); op.code == opEntryValue {
				pending = append(pending, op.block)
			}
		}
		if d.Err() != nil {
			return d.Err()
		}
	}
	return nil
}

// sole reports whether a program is one operation with a code, and gives its operand.
func sole(p Program, a *arch.Arch, code opcode) (uint64, bool) {
	d := newDecoder(p, a)
	op := d.next()
	return op.a, op.code == code && !d.More() && d.Err() == nil
}

// SoleRegister reports whether a program just names a register, and which.
func SoleRegister(p Program, a *arch.Arch) (arch.Reg, bool) {
	reg, is := sole(p, a, opRegx)
	return arch.Reg(reg), is
}

// Reading is what a location description takes from a frame.
type Reading struct {
	Registers []arch.Reg
	FrameBase bool
	Offset    int64 // From the first of those.
	Memory    bool  // It dereferences something.
	OnEntry   bool  // It needs what a register held on entry.
	Computed  bool  // Its result is the value, and no address.
}

// Reads decodes a program for what it reads.
func Reads(p Program, a *arch.Arch) (r Reading) {
	for d := newDecoder(p, a); d.More(); {
		first := r.Registers == nil && !r.FrameBase
		switch op := d.next(); op.code {
		case opRegx, opRegvalType:
			r.Registers = append(r.Registers, arch.Reg(op.a))
		case opBregx:
			r.Registers = append(r.Registers, arch.Reg(op.a))
			if first {
				r.Offset = int64(op.b)
			}
		case opFbreg:
			r.FrameBase = true
			if first {
				r.Offset = int64(op.a)
			}
		case opDerefType:
			r.Memory = true
		case opEntryValue:
			r.OnEntry = true
		case opStackValue:
			r.Computed = true
		}
	}
	return r
}

// OnlyRegisters reports whether a location description is made of registers, in pieces or whole.
func OnlyRegisters(p Program, a *arch.Arch) bool {
	for d := newDecoder(p, a); d.More(); {
		if op := d.next(); op.code != opRegx && op.code != opBitPiece {
			return false
		}
	}
	return len(p.Code) > 0
}

// IsStatic reports whether a program locates an object that is the same in every frame.
func IsStatic(p Program, a *arch.Arch) bool {
	d := newDecoder(p, a)
	op := d.next()
	return op.code == opAddr || (op.code == opConstu && d.next().code == opFormTLSAddress)
}

// StaticAddress reports whether a program is just an address in the file, and which.
func StaticAddress(p Program, a *arch.Arch) (objfile.Addr, bool) {
	addr, is := sole(p, a, opAddr)
	return objfile.Addr(addr), is
}

// ThreadLocalOffset reports whether a program is just an offset among a thread's variables, and which.
func ThreadLocalOffset(p Program, a *arch.Arch) (objfile.Addr, bool) {
	d := newDecoder(p, a)
	op := d.next()
	return objfile.Addr(op.a), (op.code == opConstu || op.code == opAddr) && d.next().code == opFormTLSAddress && !d.More()
}

// Constant reports whether a program is just a number, and which.
func Constant(p Program, a *arch.Arch) (uint64, bool) { return sole(p, a, opConstu) }
