package stack

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// found is a value that a variable had at some time, with its proofs if it comes from the code.
type found struct {
	value.Value
	when   variable.When
	proofs []*dataflow.Proof
}

// current finds a variable's present value, in the code if need be.
func (s *scope) current(d *declaration) value.Value {
	now := s.locate(d)
	if variable.AbsenceOf(now.Err) != variable.OptimisedOut || s.index < 0 {
		return now
	}
	if again := s.relocate(d); again.Err == nil {
		return again.Value
	}
	if best := s.recover(d); best.Err == nil && best.when == variable.Now {
		return best.Value
	}
	return now
}

// relocate finds a variable whose location needs a value on entry that only the code gives.
// One that LLVM puts in an argument's register up to the call is left alone: that record is often of the argument, and not the variable.
func (s *scope) relocate(d *declaration) found {
	if d.err == nil && expr.Reads(d.location, s.Memory.Arch).OnEntry {
		at := s.proving(anywhere)
		if v := at.locate(d); *at.proofs != nil {
			return found{v, variable.Now, *at.proofs}
		}
	}
	return s.lost(d)
}

func (s *scope) lost(d *declaration) found { return found{Value: s.Missing(d.t, expr.ErrOptimisedOut)} }

// recover looks for a variable that the compiler's records alone do not give.
func (s *scope) recover(d *declaration) found {
	if d.arrives() {
		then := s.onEntry(d, anywhere)
		if then.Err == nil && d.isConstant() && s.place.history(d).constant {
			then.when = variable.Now
		}
		return then
	}
	if now := s.relocate(d); now.Err == nil {
		return now
	}
	return s.fromEarlier(d)
}

// isConstant reports whether the language lets nothing assign the variable.
func (d *declaration) isConstant() bool {
	return d.t.IsConst() || d.t.Plain().Kind == dwarf.Reference && d.Unit.IsCPlusPlus() || d.name == "this" && d.Artificial()
}

// onEntry gives a parameter as it was passed.
func (s *scope) onEntry(d *declaration, r reach) found {
	if index := s.stack.callerOf(s.index); index < s.stack.Len() && !s.stack.Place(index).passes(d, s.place) {
		return s.lost(d)
	}
	at := s.seeking(r)
	return s.fromRegisters(d, func(reg arch.Reg, size int) passedValue { return at.passed(expr.Argument{Register: reg}, size) })
}

// fromRegisters puts a parameter together from the registers in which it arrives.
func (s *scope) fromRegisters(d *declaration, passed func(reg arch.Reg, size int) passedValue) found {
	pieces := []expr.Piece{{Kind: expr.InRegister, Register: d.passedIn}}
	if !d.inRegister {
		if d.arrival.Code == nil {
			return s.lost(d)
		}
		pieces = expr.Locate(nil, d.arrival, s.Memory.Arch, s)
	}
	var proofs []*dataflow.Proof
	for i := range pieces {
		if piece := &pieces[i]; piece.Kind == expr.InRegister {
			argument := passed(piece.Register, s.bytesOf(piece, d))
			piece.Kind, piece.Value, piece.FromEntry, piece.Recovered = expr.Computed, argument.Value, true, argument.proof != nil
			if argument.err != nil {
				piece.Kind, piece.Err = expr.Absent, argument.err
			} else if argument.proof != nil {
				proofs = append(proofs, argument.proof)
			}
		}
	}
	return found{s.Located(d.t, pieces), variable.OnEntry, proofs}
}

// bytesOf tells how much of a register a piece of a variable needs.
func (s *scope) bytesOf(piece *expr.Piece, d *declaration) int {
	size := (piece.BitOffset + piece.Bits + 7) / 8
	if piece.Bits == 0 {
		size = d.t.Size()
	}
	return int(max(min(size, uint64(s.Memory.Arch.WordSize)), 1))
}
