package dataflow

import (
	"math"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

const (
	wordSize = 8
	maxSlots = 128 // Followed at a time. The largest frames of real programs spill a few dozen.
)

// cell is what a register or a slot holds, and the instruction that put it there.
type cell struct {
	offset int64
	term   term
	by     index
}

func (c cell) value() Value { return Value{c.term, c.offset} }

// slot is a part of the frame whose address no other code has. Offsets count from SP on entry.
type slot struct {
	cell
	at     int64
	size   uint8
	pushed bool
}

// state is the machine before one instruction, as far as all paths to it agree.
type state struct {
	regs  [effect.Registers]cell
	slots []slot // Sorted. States share it, so it is copied before a change.
	// exposed is the lowest offset whose address has been given away. Objects have no known end, so all above it may change at any time.
	exposed int64
}

func entryState() state {
	s := state{exposed: math.MaxInt64}
	for reg := range effect.Registers {
		s.regs[reg] = cell{term: entryTerm(reg), by: none}
	}
	s.regs[effect.Zero] = cell{by: none}
	return s
}

func (s *state) slotAt(at int64) *slot {
	for i := range s.slots {
		if s.slots[i].at == at {
			return &s.slots[i]
		}
	}
	return nil
}

func (s *state) forget(gone func(slot) bool) {
	if slices.ContainsFunc(s.slots, gone) {
		s.slots = slices.DeleteFunc(slices.Clone(s.slots), gone)
	}
}

func (s *state) expose(at int64) {
	if at < s.exposed {
		s.exposed = at
		s.forget(func(old slot) bool { return old.at+int64(old.size) > at })
	}
}

func (s *state) store(fresh slot) {
	end := fresh.at + int64(fresh.size)
	first := 0
	for first < len(s.slots) && s.slots[first].at+int64(s.slots[first].size) <= fresh.at {
		first++
	}
	last := first
	for last < len(s.slots) && s.slots[last].at < end {
		last++
	}
	switch {
	case fresh.size <= wordSize && end <= s.exposed && len(s.slots) < maxSlots:
		s.slots = slices.Concat(s.slots[:first], []slot{fresh}, s.slots[last:])
	case first < last:
		s.slots = slices.Concat(s.slots[:first], s.slots[last:])
	}
}

// escape notes that a value goes where it is not followed.
func (f *Function) escape(s *state, v Value) {
	if v.term == f.frame {
		s.expose(v.offset)
	}
}

// result is the term for what an instruction makes: by one of its effects, or with those numbered on, in a register after a call.
func result(at index, effectNumber int) term { return -1 - term(at)<<7 - term(effectNumber) }

const afterCall = 64

// run applies an instruction's effects.
func (f *Function) run(s *state, at index) {
	in := &f.code[at]
	for i, e := range f.effectsOf(in) {
		base, reg := s.regs[e.Base], s.regs[e.Reg]
		var v Value
		switch e.Operation {
		case effect.Clobber:
			v = Value{term: result(at, i)}
		case effect.Set:
			v = base.value().plus(e.Offset)
		case effect.Load:
			v = f.load(s, at, e, result(at, i))
		case effect.Store:
			f.store(s, at, e)
			continue
		case effect.Use:
			f.escape(s, base.value())
			continue
		case effect.Compare:
			continue
		default:
			v = f.compute(s, e, reg.value(), base.value())
			if e.Operation != effect.Extend && e.Operation != effect.SignExtend {
				f.reads(at, reg.by)
			}
		}
		f.reads(at, base.by)
		s.regs[e.Reg] = cell{v.offset, v.term, at}
	}
}

// reads notes that one instruction works on what another gave.
func (f *Function) reads(at, from index) {
	if sources := &f.code[at].sources; !f.settled && from != at && from != none && !slices.Contains(sources[:], from) {
		sources[0], sources[1], sources[2] = from, sources[0], sources[1]
	}
}

func (f *Function) compute(s *state, e effect.Effect, reg, base Value) Value {
	left, right := reg, base
	switch e.Operation {
	case effect.Increase:
		if base.term == constant {
			return reg.plus(base.offset * e.Offset)
		}
		if base.term == reg.term && e.Offset == -1 {
			return number(reg.offset - base.offset)
		}
		if reg.term == constant && e.Offset == 1 {
			return base.plus(reg.offset)
		}
		f.escape(s, base)
		right = f.scaled(base, e.Offset)
	case effect.Extend, effect.SignExtend:
		left, right = base, Value{}
	case effect.Insert:
		left, right = base, reg
	case effect.ShiftLeft:
		e.Operation, right = effect.Multiply, number(1<<e.Offset)
	case effect.ShiftRight, effect.ShiftSigned:
		right = number(e.Offset)
	}
	f.escape(s, left)
	if e.Operation != effect.Insert {
		f.escape(s, right)
	}
	return f.combine(e.Operation, e.Size, left, right)
}

// pushes reports whether a load or store is that of a push or a pop.
func (f *Function) pushes(e effect.Effect) bool { return e.Base == f.arch.SP && e.Offset < 0 }

func (f *Function) load(s *state, at index, e effect.Effect, fresh term) Value {
	address := s.regs[e.Base].value().plus(e.Offset)
	if !f.settled {
		f.code[at].load = load{address, fresh, e.Size}
	}
	if address.term != f.frame {
		return Value{term: fresh}
	}
	if !f.pushes(e) && !f.settled {
		f.reloaded[address.offset] = true
	}
	// A pop that only makes SP right may take an argument that the callee has changed.
	held := s.slotAt(address.offset)
	if held == nil || held.size < e.Size || e.Size == 0 || f.pushes(e) && !held.pushed {
		return Value{term: fresh}
	}
	f.reads(at, held.by)
	return f.combine(effect.Extend, e.Size, held.value(), Value{})
}

func (f *Function) store(s *state, at index, e effect.Effect) {
	address, stored := s.regs[e.Base].value().plus(e.Offset), s.regs[e.Reg]
	f.escape(s, stored.value())
	switch {
	case address.term != f.frame:
	case e.Size == 0:
		s.expose(address.offset)
	default:
		f.reads(at, stored.by)
		v := f.low(stored.value(), e.Size)
		s.store(slot{cell{v.offset, v.term, at}, address.offset, e.Size, f.pushes(e)})
	}
}

// call forgets what a callee may change: its own registers, what lies below SP, and the arguments that were pushed for it.
func (f *Function) call(s *state, at index) {
	for _, reg := range f.volatile {
		f.escape(s, s.regs[reg].value())
		s.regs[reg] = cell{term: result(at, afterCall+int(reg)), by: at}
	}
	sp := s.regs[f.arch.SP]
	s.forget(func(old slot) bool {
		return sp.term == f.frame && old.at < sp.offset || old.pushed && !f.IsCallers(old.value())
	})
}

// IsCallers reports whether a value is one that the function only keeps for its caller.
func (f *Function) IsCallers(v Value) bool {
	reg, onEntry := v.term.entryRegister()
	return onEntry && v.offset == 0 && reg != f.arch.SP && f.isPreserved(reg)
}

func (f *Function) isArgument(reg arch.Reg) bool { return slices.Contains(f.arch.Arguments, reg) }

func (f *Function) isPreserved(reg arch.Reg) bool {
	register := f.arch.Register(reg)
	return register != nil && register.Preserved && reg < effect.Zero
}
