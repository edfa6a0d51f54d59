package codeflow

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/cfi"
	"cairn/engine/internal/code/effect"
)

const thumbFP arch.Reg = 7

// value is a symbol plus an offset. The symbols below registers are what those held where the walk began.
type value struct {
	symbol int32
	loaded bool // It is what memory held at that address when the walk began.
	offset int64
}

func initial(reg arch.Reg) value { return value{symbol: int32(reg)} }

func (v value) plus(offset int64) value { return value{v.symbol, false, v.offset + offset} }

// stored is a list of the stores made, the latest first. States share its tail.
type stored struct {
	at, value value
	earlier   *stored
}

// state is the machine at one point of one path.
type state struct {
	addr     arch.Addr
	regs     [effect.Registers]value
	stores   *stored
	symbols  int32 // The last one made.
	called   bool
	governed int // So many of the next instructions may be skipped.
	spAtCall value
}

func newState(addr arch.Addr) state {
	s := state{addr: addr, symbols: int32(effect.Registers)}
	for reg := range effect.Registers {
		s.regs[reg] = initial(reg)
	}
	return s
}

func (s *state) unknown() value {
	s.symbols++
	return value{symbol: s.symbols}
}

// run follows whole words, and sums with constants.
func (s *state) run(a *arch.Arch, e effect.Effect) {
	base, reg, whole := s.regs[e.Base], &s.regs[e.Reg], int(e.Size) == a.WordSize
	constant := base.symbol == int32(effect.Zero) && !base.loaded
	switch op := e.Operation; {
	case op == effect.Set && e.Offset == 0, op == effect.Extend && constant && uint64(base.offset)>>(8*e.Size) == 0:
		*reg = base
	case op == effect.Store && !base.loaded && whole:
		s.stores = &stored{base.plus(e.Offset), *reg, s.stores}
	case op == effect.Store && !base.loaded:
		s.stores = &stored{base.plus(e.Offset), s.unknown(), s.stores}
	case op == effect.Store, op == effect.Use, op == effect.Compare:
	case op == effect.Set && !base.loaded:
		*reg = base.plus(e.Offset)
	case op == effect.Load && !base.loaded && whole:
		*reg = s.load(base.plus(e.Offset))
	case op == effect.Increase && constant && !reg.loaded:
		*reg = reg.plus(base.offset * e.Offset)
	default:
		*reg = s.unknown()
	}
}

func (s *state) load(at value) value {
	for st := s.stores; st != nil; st = st.earlier {
		if st.at == at {
			return st.value
		}
	}
	at.loaded = true
	return at
}

// afterCall forgets what a callee may change.
func (s *state) afterCall(a *arch.Arch) {
	s.called, s.spAtCall = true, s.regs[a.SP]
	for _, r := range a.Registers {
		if !r.Preserved && r.Number < effect.Zero {
			s.regs[r.Number] = s.unknown()
		}
	}
}

// row gathers rules for the return address and the preserved registers.
func row(a *arch.Arch, cfa cfi.Rule, ruleFor func(arch.Reg) cfi.Rule) (cfi.Row, bool) {
	row := cfi.Row{CFA: cfa, Return: a.Return}
	for _, r := range a.Registers {
		var rule cfi.Rule // Floating-point registers are not followed.
		switch {
		case r.Number == a.SP || !r.Preserved && r.Number != a.Return || r.Number >= effect.Zero && !r.Float:
			continue
		case !r.Float:
			rule = ruleFor(r.Number)
		}
		rule.Reg = r.Number
		if rule.Kind != cfi.Is || rule.Base != r.Number || rule.Offset != 0 {
			row.Rules = append(row.Rules, rule)
		}
	}
	pc, _ := row.Rule(a.Return)
	return row, cfa.Kind != cfi.Undefined && pc.Kind != cfi.Undefined
}

// rowAtReturn reads a state that has just returned as the rules for the point where its walk began.
func (s *state) rowAtReturn(a *arch.Arch) (cfi.Row, bool) {
	sp := s.regs[a.SP]
	ruleFor := func(reg arch.Reg) cfi.Rule {
		switch v := s.regs[reg]; {
		case v.symbol >= int32(effect.Zero):
			return cfi.Rule{}
		case !v.loaded:
			return cfi.Rule{Kind: cfi.Is, Base: arch.Reg(v.symbol), Offset: v.offset}
		case v.symbol == sp.symbol && !sp.loaded && reg != a.SP:
			return cfi.Rule{Kind: cfi.At, Base: cfi.CFA, Offset: v.offset - sp.offset}
		default:
			return cfi.Rule{Kind: cfi.At, Base: arch.Reg(v.symbol), Offset: v.offset}
		}
	}
	return row(a, ruleFor(a.SP), ruleFor)
}

func cfaOnEntry(a *arch.Arch) value {
	if a.Return == a.PC {
		return initial(a.SP).plus(int64(a.WordSize))
	}
	return initial(a.SP)
}

// rowSinceEntry reads a state whose walk began at a function's entry as the rules for where it stands.
func (s *state) rowSinceEntry(a *arch.Arch) (cfi.Row, bool) {
	cfa := cfaOnEntry(a)
	// A true frame pointer comes first: it holds on every path, whatever alloca did.
	bases := []arch.Reg{a.SP, a.FP}
	if fp := s.regs[a.FP]; s.load(fp) == initial(a.FP) {
		bases = []arch.Reg{a.FP, a.SP}
	}
	if a.Thumb {
		bases = append(bases, thumbFP)
	}
	name := func(kind cfi.Kind, v value) cfi.Rule {
		for _, base := range bases {
			if held := s.regs[base]; held.symbol == v.symbol && !held.loaded {
				return cfi.Rule{Kind: kind, Base: base, Offset: v.offset - held.offset}
			}
		}
		return cfi.Rule{}
	}
	// find gives the place of a value: the first to which it was stored, if that is still in the frame.
	find := func(wanted value) (rule cfi.Rule) {
		for st, sp := s.stores, s.regs[a.SP]; st != nil; st = st.earlier {
			switch {
			case st.value != wanted || st.at.symbol == sp.symbol && st.at.offset < sp.offset:
			case st.at.symbol == cfa.symbol && wanted != cfa:
				rule = cfi.Rule{Kind: cfi.At, Base: cfi.CFA, Offset: st.at.offset - cfa.offset}
			case name(cfi.At, st.at).Kind != cfi.Undefined:
				rule = name(cfi.At, st.at)
			}
		}
		return rule
	}
	cfaRule := name(cfi.Is, cfa)
	if cfaRule.Kind == cfi.Undefined { // The stack was realigned.
		cfaRule = find(cfa)
	}
	return row(a, cfaRule, func(reg arch.Reg) cfi.Rule {
		if reg == a.PC {
			return cfi.Rule{Kind: cfi.At, Base: cfi.CFA, Offset: -cfa.offset}
		}
		// A saved copy comes first, since another path may have changed the register.
		saved := find(initial(reg))
		if saved.Kind == cfi.Undefined && s.regs[reg] == initial(reg) {
			return cfi.Rule{Kind: cfi.Is, Base: reg}
		}
		return saved
	})
}
