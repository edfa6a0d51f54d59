package stack

import (
	"debug/elf"
	"errors"
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/values/value"
	"cairn/engine/unwind"
)

var (
	errNotHere    = fmt.Errorf("%w at this address", expr.ErrOptimisedOut)
	errAbsent     = errors.New("it is absent, or not allocated")
	errUnanchored = errors.New("no unwind table says where its frame begins")
	errReplaced   = fmt.Errorf("%w: the tail call has replaced this frame", expr.ErrOptimisedOut)
)

// scope is a frame as DWARF expressions see it.
type scope struct {
	value.Context
	frameRecord
	stack  *Stack
	index  int // Of the frame, or -1 while the stack is still being described.
	memo   *stackMemo
	cursor *hostCursor
	module *module.Module // Whose addresses the expression has.
	spared bool           // The call in progress is known to spare the registers that the expression reads.
	twin   *scope         // The same but for spared and shift.
	depth  int            // Of variables that refer to variables.
	inquiry
	shift  int64              // To add to SP, as the expression counts from where that was before arguments were pushed.
	proofs *[]*dataflow.Proof // Where the code was needed to locate the variable in hand.
}

func (s *Stack) scopeAt(index int) *scope { return s.scopeOf(*s.frames.at(index), index, s.recall()) }

// neighbour gives the scope of another frame of the stack.
func (s *scope) neighbour(index int) *scope {
	return s.stack.scopeOf(*s.stack.frames.at(index), index, s.memo)
}

func (s *Stack) scopeOf(frame frameRecord, index int, memo *stackMemo) *scope {
	t, host := s.Thread.target, int(frame.host)
	if frame.gone {
		host++ // At its jump, a function has put back all its caller's registers.
	}
	sc := &scope{frameRecord: frame, stack: s, index: index, memo: memo, cursor: memo.cursorOn(s, host), module: frame.place.Module}
	sc.Context = value.Context{Memory: t.Memory, Program: t.Program, Frame: sc, Foreign: t.foreign, Heap: t.Heap, Visualizer: t.Natvis}
	return sc
}

func (s *scope) program() *program.Program { return s.stack.Thread.target.Program }

// ReadMemory reads the target's memory.
func (s *scope) ReadMemory(addr arch.Addr, into []byte) error { return s.Memory.ReadMemory(addr, into) }

// Register gives an integer register's value in this frame.
func (s *scope) Register(reg arch.Reg) (uint64, error) {
	if value, err := ask(s.cursor, (*unwind.Cursor).Register, reg); err == nil && !s.gone {
		if reg == s.Memory.Arch.SP {
			value += uint64(s.shift)
		}
		return value, nil
	}
	contents, err := s.RegisterBytes(reg)
	return s.Memory.Arch.Uint(contents), err
}

// RegisterBytes gives any register's contents in this frame.
func (s *scope) RegisterBytes(reg arch.Reg) ([]byte, error) {
	a := s.Memory.Arch
	if s.gone {
		// By the jump its epilogue had put back the caller's registers, whatever clang's records go on to say of them.
		register := a.Register(reg)
		if register == nil || register.Preserved && !register.PerThread || reg == a.PC {
			return nil, errReplaced
		}
		if !register.Preserved {
			passed := s.nested().argumentOfCall(expr.Argument{Register: reg}, a.WordSize)
			return passed.Bytes(register.Size, a.Format), passed.err
		}
	}
	contents, err := ask(s.cursor, (*unwind.Cursor).RegisterBytes, reg)
	if errors.Is(err, unwind.ErrLost) && s.spared {
		contents, err = ask(s.cursor, (*unwind.Cursor).RegisterBeforeCall, reg)
	}
	if errors.Is(err, unwind.ErrLost) {
		err = fmt.Errorf("%w: it was in %s, which the call in progress may have overwritten", expr.ErrOptimisedOut, a.RegisterName(reg))
	}
	return contents, err
}

// CFA gives the canonical frame address.
func (s *scope) CFA() (arch.Addr, error) {
	if s.gone {
		return 0, errReplaced
	}
	if s.index >= 0 && !s.foundBy.IsGuess() { // A frame that is a guess says so for its values too.
		if caller := s.stack.callerOf(s.index); caller < s.stack.Len() {
			if method := s.stack.frames.at(caller).foundBy; method == unwind.ByFramePointer || method == unwind.ByScan {
				return 0, errUnanchored
			}
		}
	}
	s.cursor.Lock()
	defer s.cursor.Unlock()
	return s.cursor.CFA()
}

// FrameBase gives the expression for the address from which the function's variables are located.
func (s *scope) FrameBase() (expr.Program, error) {
	base := s.place.declarations().frameBase
	switch {
	case s.gone:
		return base, errReplaced
	case base.Code == nil:
		return base, errNotHere
	}
	return base, nil
}

// nested gives a scope for an expression that another one needs.
func (s *scope) nested() *scope {
	inner := *s
	inner.depth += 1 + inner.depth
	inner.Frame, inner.twin, inner.proofs = &inner, nil, nil
	return &inner
}

// in gives the scope for another module's variables. A file that is loaded twice has one set of entries, so those cannot tell.
func (s *scope) in(m *module.Module) *scope {
	if m == s.module {
		return s
	}
	inner := s.nested()
	inner.module, inner.depth = m, s.depth
	return inner
}

// Bias is how far the loader moved the expression's module.
func (s *scope) Bias() objfile.Bias { return s.module.Bias }

// ThreadLocal gives the address of one of this thread's variables.
func (s *scope) ThreadLocal(offset uint64) (arch.Addr, error) {
	return s.program().ThreadLocal(s.module, s.stack.Thread.Registers, offset)
}

// Procedure gives the expression that a DW_OP_call names.
func (s *scope) Procedure(ref expr.Ref) (expr.Program, error) {
	if location := dwarf.Resolve(ref).Location(); location.Present() {
		return s.Expression(location)
	}
	return expr.Program{}, nil
}

// Expression gives the expression that holds in the frame, of a list of them or a lone one.
func (s *scope) Expression(attr dwarf.Attr) (expr.Program, error) {
	if attr.IsBlock() {
		return attr.Program(), nil
	}
	if found, holds := attr.LocationAt(s.fileAddr()); holds {
		return found.Program, nil
	}
	return expr.Program{}, errNotHere
}

// ValueOf gives the current value of a variable that an expression names.
func (s *scope) ValueOf(ref expr.Ref) (uint64, error) { return s.Variable(dwarf.Resolve(ref)).Uint() }

func (s *scope) fileAddr() objfile.Addr {
	if s.place.code == nil {
		return 0
	}
	return s.place.code.Addr
}

// Variable locates a variable that another value refers to, a static member, or a global.
func (s *scope) Variable(e dwarf.Entry) value.Value {
	if !e.Valid() || s.depth > dwarf.MaxNesting {
		return s.Missing(e.Type(), expr.ErrOptimisedOut)
	}
	d := s.place.declarations().instanceOf(e)
	if d == nil {
		d = new(declare(e, s.place))
	}
	inner := s.nested()
	if owner := s.program().ModuleOf(e); s.module == nil || e.Unit.Data() != s.module.DWARF() {
		inner.module = owner
	}
	return inner.current(d)
}

// locate finds a variable where the compiler's records say. Only the goroutine that made the scope may call it.
func (s *scope) locate(d *declaration) value.Value {
	if d.shared {
		if storage := s.program().Storage(d.Entry, s.module); storage.Module != nil {
			return s.object(storage, d.t)
		}
	}
	switch {
	case d.constant.Present():
		return s.Constant(d.t, d.constant)
	case d.err != nil:
		return s.Missing(d.t, d.err)
	}
	at := s
	if d.spared != s.spared || d.shift != s.shift {
		if s.twin == nil || s.twin.spared != d.spared || s.twin.shift != d.shift {
			s.twin = s.nested()
			s.twin.spared, s.twin.shift = d.spared, d.shift
			s.twin.proofs = s.proofs
		}
		at = s.twin
	}
	pieces := expr.Locate(make([]expr.Piece, 0, 1), d.location, s.Memory.Arch, at)
	v := at.Located(d.t, at.marked(pieces))
	if addr, inMemory := v.Address(); inMemory && addr == 0 && d.Unit.IsFortran() {
		v.Err = errAbsent
	}
	return v
}

// proving gives a scope for one expression that may take values from the code, and gathers their proofs.
func (s *scope) proving(r reach) *scope {
	inner := s.nested()
	inner.depth, inner.reach, inner.proofs = s.depth, r, new([]*dataflow.Proof)
	inner.Frame = s // What is read later, through the value, is no part of that.
	return inner
}

// marked notes in pieces whether the code was needed to find them.
func (s *scope) marked(pieces []expr.Piece) []expr.Piece {
	for i := range pieces {
		pieces[i].Recovered = s.proofs != nil && *s.proofs != nil
	}
	return pieces
}

// object locates a global. Where only its symbol is known, it takes the type given.
func (s *scope) object(o program.Object, t *dwarf.Type) value.Value {
	if o.Entry.Valid() {
		return s.in(o.Module).Variable(o.Entry)
	}
	if o.Symbol.Name == "errno" && o.Symbol.Type == elf.STT_TLS && t == dwarf.VoidType {
		t = dwarf.Basic("int", dwarf.Integer, 4, true)
	}
	addr, err := s.program().Address(o, s.stack.Thread.Registers)
	if err != nil {
		return s.Missing(t, err)
	}
	return s.At(addr, t)
}
