package unwind

import (
	"slices"
	"sync"

	"cairn/engine/arch"
)

// plan is all that is known about stepping from one address, whatever the registers hold. It never changes.
type plan struct {
	pc        arch.PC
	code      bool // The address is in code.
	generated bool
	cloning   bool  // A new thread may stand here.
	context   int64 // In a known signal trampoline, the distance from SP to the saved context; else notSignal.
	step      *step // By unwind information; nil where there is none.
	missing   error // Why there is none, if it is damaged.
	guesses   func() *guesses
}

const notSignal = -1

// step is a state made ready to apply.
type step struct {
	state       State
	method      Method
	interrupted bool // The caller made no call.
	cfa, pc, sp slotRule
	rules       []slotRule
	restored    slotSet
	lost        slotSet
	chained     bool // A rule reads a register, which another may restore first.
	untracked   bool // The state has a rule for a register that has no slot.
}

// slotRule is a rule with its registers' slots looked up.
type slotRule struct {
	Rule
	slot, base slot
}

func (s *AddressSpace) makePlan(pc arch.PC) *plan {
	p := &plan{pc: pc, context: s.trampolineAt(pc.Addr), code: true}
	if p.context != notSignal {
		return p
	}
	p.cloning = !pc.Return && s.followsClone(pc.Addr)
	var state State
	var hint *step
	procedure, err := s.find(pc.Within())
	if procedure != nil && procedure.States != nil {
		if state, err = procedure.StateAt(pc.Within()); err == nil {
			p.step = s.compile(state, procedure.method())
		}
		if procedure.bodyOnly && !pc.Return { // The frame may stand in a prologue.
			hint, p.step = p.step, nil
		}
	}
	mapping := s.mappingAt(pc.Within())
	p.code, p.generated, p.missing = procedure != nil || mapping.Executable, mapping.Generated, err
	p.guesses = sync.OnceValue(func() *guesses { return s.makeGuesses(p, hint) })
	return p
}

// trampolineAt gives the distance from SP to the saved context, if addr is in a signal trampoline.
func (s *AddressSpace) trampolineAt(addr arch.Addr) int64 {
	buffer := make([]byte, 16)
	for _, t := range s.arch.Trampolines {
		code := buffer[:len(t.Code)]
		if s.target.ReadMemory(addr-arch.Addr(t.At), code) == nil && string(code) == t.Code {
			return int64(t.Context)
		}
	}
	return notSignal
}

func (s *AddressSpace) compile(state State, method Method) *step {
	a := s.arch
	prepare := func(rule Rule) slotRule {
		rule = rule.Simplified()
		if rule.Kind == Same {
			rule.Kind, rule.Base, rule.Offset = Is, rule.Reg, 0
		}
		return slotRule{rule, s.slots.of(rule.Reg), s.slots.of(rule.Base)}
	}
	t := &step{state: state, method: method, interrupted: method == BySignalContext, cfa: prepare(state.CFA)}
	pc, _ := state.Rule(state.Return)
	sp, found := state.Rule(a.SP)
	if !found || sp.Kind == Same && a.CFAOffset == 0 {
		sp = Rule{Reg: a.SP, Kind: Is, Base: CFA, Offset: -a.CFAOffset}
	}
	t.pc, t.sp = prepare(pc), prepare(sp)
	for _, rule := range state.Rules {
		register := a.Register(rule.Reg)
		if rule.Kind == Same || register == nil || rule.Reg == a.SP || rule.Reg == a.PC {
			continue
		}
		switch r := prepare(rule); {
		case r.slot == noSlot && register.Float:
			t.untracked, t.lost = true, t.lost|s.slots.floats // It may be another name for some of them.
		case r.slot == noSlot:
			t.untracked = true
		case r.Kind == Undefined || r.Reg == state.Return && !t.interrupted: // The call overwrote the caller's link register.
			t.lost |= 1 << r.slot
		default:
			t.rules, t.restored = append(t.rules, r), t.restored|1<<r.slot
		}
	}
	t.chained = slices.ContainsFunc(t.rules, func(r slotRule) bool { return r.Base != CFA || r.Code != nil })
	return t
}
