package expr

import (
	"errors"
	"fmt"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/image/objfile"
)

var (
	errUnderflow = errors.New("a DWARF expression reads more than it pushed")
	errTooLong   = errors.New("a DWARF expression does not end")
	errPieces    = errors.New("a DWARF expression has pieces where one value is due")
	errAtEntry   = errors.New("optimised out: it depends on memory as it was when the function was entered")
)

// machine is one evaluation. Its error is sticky until the piece being described ends.
type machine struct {
	arch   *arch.Arch
	frame  Frame
	scope  Scope // Nil for unwind rules.
	object []uint64

	stack        []Value
	steps, calls int
	last         opcode
	atEntry      bool // Within DW_OP_entry_value.
	results      int  // How many programs are being run for their value.
	err          error

	piece  Piece // What is known of the current piece.
	pieces []Piece
	room   struct {
		stack  [4]Value
		pieces [1]Piece
	}
}

// machines spares an allocation for each of the millions of locations that a report reads.
var machines = sync.Pool{New: func() any { return new(machine) }}

func (m *machine) release() {
	*m = machine{}
	machines.Put(m)
}

func newMachine(a *arch.Arch, frame Frame, scope Scope, object []uint64) *machine {
	m := machines.Get().(*machine)
	m.arch, m.frame, m.scope, m.object = a, frame, scope, object
	m.stack, m.pieces = m.room.stack[:0], m.room.pieces[:0]
	for _, word := range object {
		m.pushWord(word)
	}
	return m
}

func (m *machine) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *machine) push(v Value) {
	if v.Type.Size == 0 {
		v.Type = Type{Size: m.arch.WordSize}
	}
	v.Bits = v.Keep(8 * v.Type.Size)
	m.stack = append(m.stack, v)
}

func (m *machine) pushWord(word uint64) { m.push(Value{Bits: number.Bits{Low: word}}) }

func (m *machine) pushAddr(addr arch.Addr, err error) {
	m.fail(err)
	m.pushWord(uint64(addr))
}

func (m *machine) pick(depth uint64) Value {
	if depth >= uint64(len(m.stack)) {
		m.fail(errUnderflow)
		return Value{Type: Type{Size: m.arch.WordSize}}
	}
	return m.stack[len(m.stack)-1-int(depth)]
}

func (m *machine) pop() Value {
	top := m.pick(0)
	m.stack = m.stack[:max(len(m.stack)-1, 0)]
	return top
}

// result runs a program for its value. Compilers also put a bare register or a stack value where a value is due.
func (m *machine) result(p Program) Value {
	m.results++
	m.run(p)
	m.results--
	piece := m.piece
	m.piece = Piece{FromEntry: piece.FromEntry}
	switch piece.Kind {
	case InRegister:
		m.pushRegister(piece.Register, Type{})
	case Computed:
		m.push(piece.Value)
	}
	return m.pop()
}

func (m *machine) run(p Program) {
	m.calls++
	if m.calls > MaxCalls {
		m.steps = MaxSteps
	}
	d := newDecoder(p, m.arch)
	for d.More() {
		op := d.next()
		m.steps++
		if m.steps > MaxSteps {
			d.Fail(errTooLong)
		}
		switch {
		case d.Err() != nil:
		case op.code == opBitPiece && m.results > 0:
			d.Fail(errPieces)
		case op.code == opBitPiece:
			m.endPiece(op.a, op.b)
		case m.err != nil: // Pass over the rest of a spoilt piece.
		case op.code == opSkip, op.code == opBra && m.pop().Bits != number.Bits{}:
			d.SeekTo(d.Pos() + op.a)
		default:
			m.execute(op, p.Unit)
		}
		m.last = op.code
	}
	m.fail(d.Err())
	m.calls--
}

func (m *machine) endPiece(bits, offset uint64) {
	piece := m.piece
	switch {
	case m.err != nil:
		piece = Piece{Err: m.err}
	case piece.Kind != Absent:
	case len(m.stack) > 0:
		piece.Kind, piece.Addr = InMemory, arch.Addr(m.pop().Low)
	default:
		piece.Err = ErrOptimisedOut
	}
	piece.Bits, piece.BitOffset = bits, offset
	m.pieces = append(m.pieces, piece)
	m.piece, m.stack, m.err = Piece{}, m.stack[:0], nil
}

func (m *machine) execute(op operation, unit Unit) {
	switch op.code {
	case opConstu:
		m.pushWord(op.a)
	case opConstType:
		m.push(Value{number.Read(op.block, m.arch.Format), m.baseType(unit, op.b)})
	case opBregx:
		m.pushRegister(arch.Reg(op.a), Type{})
		m.pushWord(m.pop().Low + op.b)
	case opRegvalType:
		m.pushRegister(arch.Reg(op.a), m.baseType(unit, op.b))
	case opPick:
		m.push(m.pick(op.a))
	case opDrop:
		m.pop()
	case opSwap:
		first, second := m.pop(), m.pop()
		m.stack = append(m.stack, first, second)
	case opRot:
		first, second, third := m.pop(), m.pop(), m.pop()
		m.stack = append(m.stack, first, third, second)
	case opDerefType, opXderefType:
		addr := arch.Addr(m.pop().Low)
		if op.code == opXderefType {
			m.pop() // Linux has one address space.
		}
		m.pushMemory(addr, op.a, m.baseType(unit, op.b))
	case opPlusUconst:
		left := m.pop()
		m.binary(opPlus, left, Value{number.Bits{Low: op.a}, left.Type})
	case opAbs, opNeg, opNot:
		m.unary(op.code, m.pop())
	case opAnd, opDiv, opMinus, opMod, opMul, opOr, opPlus, opShl, opShr, opShra, opXor, opEq, opGe, opGt, opLe, opLt, opNe:
		right := m.pop()
		m.binary(op.code, m.pop(), right)
	case opConvert:
		m.convert(m.pop(), m.baseType(unit, op.a))
	case opReinterpret:
		m.push(Value{m.pop().Bits, m.baseType(unit, op.a)})
	case opRegx:
		m.piece.Kind, m.piece.Register = InRegister, arch.Reg(op.a)
	case opStackValue:
		m.piece.Kind, m.piece.Value, m.piece.Constant = Computed, m.pop(), m.last == opConstu || m.last == opConstType
	case opImplicitValue:
		m.piece.Kind, m.piece.Data = Literal, op.block
	case opImplicitPointer:
		m.piece.Kind, m.piece.Target, m.piece.Offset = PointerTo, Ref{Unit: unit, Offset: op.a}, int64(op.b)
	case opGNUUninit:
		m.fail(errors.New("not yet initialised"))
	case opNop, opBra:
	default:
		m.executeInScope(op, unit)
	}
}

// executeInScope runs the operations that only debug information can use.
func (m *machine) executeInScope(op operation, unit Unit) {
	if m.scope == nil {
		m.fail(errNoUnit)
		return
	}
	switch op.code {
	case opAddr:
		m.pushAddr(m.scope.Bias().ToProcess(objfile.Addr(op.a)), nil)
	case opFbreg:
		m.pushWord(m.frameBase() + op.a)
	case opCallFrameCFA:
		m.pushAddr(m.scope.CFA())
	case opFormTLSAddress:
		m.pushAddr(m.scope.ThreadLocal(m.pop().Low))
	case opPushObjectAddress:
		if len(m.object) == 0 {
			m.fail(errors.New("it needs the address of an object that has none"))
			return
		}
		m.pushWord(m.object[0])
	case opCall4, opCallRef:
		procedure, err := m.scope.Procedure(Ref{unit, op.a, op.code == opCall4})
		m.fail(err)
		m.run(procedure)
	case opGNUVariableValue:
		value, err := m.scope.ValueOf(Ref{Unit: unit, Offset: op.a})
		m.pushAddr(arch.Addr(value), err)
	case opGNUParameterRef:
		m.pushPassed(Argument{Parameter: Ref{unit, op.a, true}}, Type{})
	case opEntryValue:
		m.entryValue(Program{op.block, unit})
	}
}

// frameBase runs the function's own expression, on a stack of its own.
func (m *machine) frameBase() uint64 {
	base, err := m.scope.FrameBase()
	m.fail(err)
	stack, atEntry := m.stack, m.atEntry
	m.stack, m.atEntry = m.stack[len(m.stack):], false
	addr := m.result(base)
	m.stack, m.atEntry = stack, atEntry
	return addr.Low
}

// entryValue runs a program on the registers that the function was entered with.
func (m *machine) entryValue(p Program) {
	d := newDecoder(p, m.arch)
	if base, read := d.next(), d.next(); base.code == opBregx && base.b == 0 && read.code == opDerefType && !d.More() {
		m.pushPassed(Argument{Register: arch.Reg(base.a), Pointee: true}, m.baseType(p.Unit, read.b))
		top := m.pop()
		m.push(Value{top.Keep(8 * int(read.a)), top.Type})
		return
	}
	outer := m.atEntry
	m.atEntry = true
	m.push(m.result(p))
	m.atEntry = outer
}

func (m *machine) pushPassed(argument Argument, t Type) {
	value, err := m.scope.Passed(argument)
	m.fail(err)
	m.push(Value{value.Bits, t})
	m.piece.FromEntry = true
}

func (m *machine) pushRegister(reg arch.Reg, t Type) {
	switch {
	case m.atEntry:
		m.pushPassed(Argument{Register: reg}, t)
	case m.scope == nil || (t.Size == 0 && !isFloat(m.arch.Register(reg))):
		word, err := m.frame.Register(reg)
		m.pushAddr(arch.Addr(word), err)
	default:
		contents, err := m.scope.RegisterBytes(reg)
		m.fail(err)
		if t.Size > 0 {
			contents, err = FromRegister(m.arch, reg, contents, t)
			m.fail(err)
		}
		m.push(Value{number.Read(contents, m.arch.Format), t})
	}
}

func (m *machine) pushMemory(addr arch.Addr, size uint64, t Type) {
	var room [16]byte
	switch {
	case m.atEntry:
		m.fail(errAtEntry)
	case size > uint64(len(room)):
		m.fail(fmt.Errorf("a DWARF expression reads %d bytes at once", size))
	default:
		m.fail(m.frame.ReadMemory(addr, room[:size]))
		m.push(Value{number.Read(room[:size], m.arch.Format), t})
	}
}

// baseType reads the operand of a typed operation, where zero stands for the generic type.
func (m *machine) baseType(unit Unit, offset uint64) Type {
	if offset == 0 {
		return Type{}
	}
	if unit == nil {
		m.fail(errNoUnit)
		return Type{}
	}
	t, err := unit.BaseType(offset)
	m.fail(err)
	if t.Size < 1 || t.Size > 16 {
		m.fail(fmt.Errorf("a DWARF expression computes with a type of %d bytes", t.Size))
		return Type{}
	}
	return t
}
