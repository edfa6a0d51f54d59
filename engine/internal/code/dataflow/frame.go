package dataflow

import (
	"math"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

// frameFacts is what holds for the frame throughout the function.
type frameFacts struct {
	exposed int64  // The lowest offset whose address it ever gives away.
	read    uint64 // The registers whose values on entry some instruction reads.
	steady  int64  // SP at its calls that push no arguments, or 0.
}

func (f *Function) facts() frameFacts {
	return f.whole.Get(func() frameFacts {
		facts := frameFacts{exposed: math.MaxInt64, steady: math.MinInt64}
		for _, id := range f.order {
			var s state
			f.entered(id, &s)
			for at := f.blocks[id].first; at < f.blocks[id].end; at++ {
				if sp := s.regs[f.arch.SP]; f.code[at].flow == effect.Call && sp.term == f.frame && !f.hasPushed(&s) {
					facts.steady = max(facts.steady, sp.offset)
				}
				for _, e := range f.effectsOf(&f.code[at]) {
					facts.read |= s.entryBit(e.Base)
					if e.Operation == effect.Store || e.Operation == effect.Increase || e.Operation >= effect.Multiply && e.Operation < effect.Use {
						facts.read |= s.entryBit(e.Reg)
					}
				}
				f.step(&s, at)
			}
			facts.exposed = min(facts.exposed, s.exposed)
		}
		if facts.steady == math.MinInt64 {
			facts.steady = 0
		}
		return facts
	})
}

// entryBit gives the bit of the register whose value on entry another holds, or 0.
func (s *state) entryBit(reg arch.Reg) uint64 {
	if from, onEntry := s.regs[reg].term.entryRegister(); onEntry && reg < effect.Zero {
		return 1 << from
	}
	return 0
}

// Reads reports whether the function's own code reads what a register held on entry.
func (f *Function) Reads(reg arch.Reg) bool { return f.facts().read>>reg&1 != 0 }

// hasPushed reports whether the top of the stack is an argument. A prologue pushes only registers that pass none.
func (f *Function) hasPushed(s *state) bool {
	top := s.slotAt(s.regs[f.arch.SP].offset)
	if top == nil || !top.pushed {
		return false
	}
	reg, onEntry := top.term.entryRegister()
	return !onEntry || f.isArgument(reg)
}

// Pushed tells how far SP lies below its place in the function's body, for the arguments of a call.
func (m *Moment) Pushed() (bytes int64, known bool) {
	sp := m.state.regs[m.arch.SP]
	if sp.term != m.frame || m.arch.Return != m.arch.PC {
		return 0, true
	}
	if steady := m.facts().steady; steady != 0 {
		return max(steady-sp.offset, 0), true
	}
	return 0, !m.hasPushed(&m.state)
}

// IsObject reports whether something whose address is taken may lie at an offset from SP on entry.
func (f *Function) IsObject(at int64) bool { return at >= f.facts().exposed }
