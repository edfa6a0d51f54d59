package stack

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Origin is where the code got a word: from a variable, or else from memory.
type Origin struct {
	Name     string
	Variable value.Value
	From     arch.Addr
	Base     *Origin // Of the pointer through which it was read, or nil.
}

// OriginOf follows back what a register held before the instruction at addr, which must lead straight to the frame's. It may give nil.
// Memory may have changed since, so hold the answer against the register's value.
func (f Frame) OriginOf(reg arch.Reg, addr arch.Addr) *Origin {
	const deepest = 8
	s := f.Stack.scopeAt(f.Index).seeking(anywhere)
	if s.point() == nil || s.point().Before(addr) == nil {
		return nil
	}
	held, followed := s.point().Before(addr).Register(reg)
	if !followed {
		return nil
	}
	return s.originOf(held.Value, deepest)
}

func (s *scope) originOf(v dataflow.Value, depth int) *Origin {
	if _, constant := v.Constant(); constant { // Many variables are 0.
		return nil
	}
	point, last := s.point(), s.stack.functionOf(s.index)
	for index := s.index; index <= last; index++ {
		at := s.neighbour(index)
		for _, d := range at.place.declarations().visible() {
			if origin := at.asOrigin(&d, v); origin != nil && d.name != "" {
				return origin
			}
		}
	}
	addr, base, found := point.ReadFrom(s.machine(), v)
	if !found || depth == 0 {
		return nil
	}
	return &Origin{From: addr, Base: s.originOf(base, depth-1)}
}

// asOrigin gives a variable if it is in a place that holds v, or is lost and was passed as v.
func (s *scope) asOrigin(d *declaration, v dataflow.Value) *Origin {
	point, now := s.place.point(), s.locate(d)
	var held dataflow.Held
	var known bool
	if reg, inRegister := now.Register(); inRegister {
		held, known = point.Register(reg)
	} else if addr, inMemory := now.Address(); inMemory {
		held, known = point.Slot(int64(addr-s.entrySP()), int(d.t.Size()))
	} else if d.inRegister {
		held, known = point.Received(d.passedIn)
	}
	if !known || held.Value != v {
		return nil
	}
	if now.Err == nil {
		return &Origin{Name: d.name, Variable: now}
	}
	if then := s.recover(d); then.when == variable.Now {
		return &Origin{Name: d.name, Variable: then.Value}
	} else if then.Err == nil {
		return &Origin{Name: d.name + "@entry", Variable: then.Value}
	}
	return nil
}
