package stack

import (
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
)

var errContradicted = fmt.Errorf("%w: the code contradicts the place that the compiler recorded", expr.ErrOptimisedOut)

// check holds a variable's location against the code.
func (p *Place) check(d *declaration) {
	if !p.entry.Valid() {
		return
	}
	if p.code.Unit.ByGCC() || p.jumped {
		if p.distrusts(d.location, d.t, nil) {
			d.err = errContradicted
		}
		return
	}
	r := p.reads(d.location)
	fromFP := !r.Computed && slices.Equal(r.Registers, []arch.Reg{p.Module.Arch.FP}) && r.FrameBase
	if r.Registers == nil || fromFP || p.point() == nil {
		return
	}
	if p.distrusts(d.location, d.t, &p.point().Now) {
		d.err = errContradicted
	} else if slices.Contains(r.Registers, p.Module.Arch.SP) {
		// Its offsets count from SP as the prologue left it, even while arguments are pushed.
		var known bool
		d.shift, known = p.point().Pushed()
		if !known {
			d.err = errContradicted
		}
	}
}

// reads tells what a location takes from the frame, with the register that is its frame base among the others.
func (p *Place) reads(location expr.Program) expr.Reading {
	r := expr.Reads(location, p.Module.Arch)
	if r.FrameBase && p.code.FrameBase().IsBlock() {
		r.Registers = append(expr.Reads(p.code.FrameBase().Program(), p.Module.Arch).Registers, r.Registers...)
	}
	return r
}

// distrusts reports whether the code shows that a location is false at some moment.
func (p *Place) distrusts(location expr.Program, t *dwarf.Type, at *dataflow.Moment) bool {
	r := p.reads(location)
	if p.code.Unit.ByGCC() || at == nil {
		return r.OnEntry && p.code.KeepsOldRegisters()
	}
	for i, reg := range r.Registers {
		held, followed := at.Register(reg)
		if followed && at.IsCallers(held.Value) { // The epilogue has run, or the prologue has not.
			return true
		}
		// When a value is spilled, an expression may go on to compute with the address of its slot.
		offset, inFrame := at.FrameOffset(held.Value)
		isBase := reg == p.Module.Arch.SP || reg == p.Module.Arch.FP
		if i == 0 && isBase && inFrame && r.Computed && !r.Memory && (t.Size() < uint64(p.Module.Arch.WordSize) || !at.IsObject(offset+r.Offset)) {
			return true
		}
	}
	return false
}
