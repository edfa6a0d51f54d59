package effect

import "cairn/engine/arch"

// Sum is a register's value on some path, plus a number. A constant has the base Zero.
type Sum struct {
	Base   arch.Reg
	Offset int64
}

// Sums follows the registers that hold such sums, for a reader that passes once over code and checks what it finds.
// The reader enters the registers that it counts from.
type Sums map[arch.Reg]Sum

// Of gives what a register holds.
func (s Sums) Of(reg arch.Reg) (Sum, bool) {
	if reg == Zero {
		return Sum{Base: Zero}, true
	}
	sum, known := s[reg]
	return sum, known
}

// Constant gives the number in a register.
func (s Sums) Constant(reg arch.Reg) (uint64, bool) {
	sum, known := s.Of(reg)
	return uint64(sum.Offset), known && sum.Base == Zero
}

// Apply takes one step.
func (s Sums) Apply(e Effect) {
	base, known := s.Of(e.Base)
	switch {
	case e.Operation == Use, e.Operation == Compare, e.Operation == Store:
	case known && e.Operation == Set:
		s[e.Reg] = Sum{base.Base, base.Offset + e.Offset}
	case known && base.Base == Zero && (e.Operation == Extend || e.Operation == Insert):
		s[e.Reg] = base
	default:
		delete(s, e.Reg)
	}
}
