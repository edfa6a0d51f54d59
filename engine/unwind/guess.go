package unwind

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/code/codeflow"
	"cairn/engine/internal/code/effect"
)

// guesses are the steps worth trying from an address that has no unwind information, the best first.
type guesses struct {
	candidates []candidate
	readable   bool     // The code is at hand.
	returns    bool     // A path from here does.
	certain    bool     // The way in and the way out agree on the first candidate.
	verdicts   sync.Map // Of return addresses.
}

type candidate struct {
	*step
	firm bool // It follows from the code, where others only assume a convention.
}

// verdict is whether a return address can belong to a frame at some PC.
type verdict struct {
	possible bool
	step     *step // If the call before it leads to that PC: the step that follows from the path there.
	precedes bool  // The PC is reached from it with no call between, so in a link register it is a leftover.
}

func (s *AddressSpace) code() codeflow.Code {
	return codeflow.Code{Code: effect.Code{Arch: s.arch, Memory: s.target}}
}

// analysed compiles a state that was read from the code.
func (s *AddressSpace) analysed(state State) *step {
	if state.CFA.Base == s.arch.FP {
		return s.compile(state, ByFramePointer)
	}
	return s.compile(state, ByCodeAnalysis)
}

func (s *AddressSpace) makeGuesses(p *plan, hint *step) *guesses {
	code, g := s.code(), &guesses{}
	add := func(firm bool, states ...State) {
		for _, state := range states {
			g.candidates = append(g.candidates, candidate{s.analysed(state), firm})
		}
	}
	if hint != nil {
		g.candidates = append(g.candidates, candidate{hint, false})
	}
	if !p.code { // A call or a jump went astray, and nothing has run since.
		add(true, EntryState(s.arch))
		return g
	}
	g.readable = code.Readable(p.pc.Within())
	if !code.Analysable() {
		if !p.pc.Return {
			add(false, s.forgetting(EntryState(s.arch)))
		}
		if s.arch.FrameRecord == arch.KeptBackChain {
			g.candidates = append(g.candidates, candidate{s.byBackChain(), false})
		}
		return g
	}
	// A cold part is entered with its function's frame in place.
	if symbol, found := s.symbolAt(p.pc.Within()); found && !strings.Contains(symbol.Name, ".cold") && !p.generated {
		if state, reach := code.FromEntry(symbol.Start, p.pc); reach == codeflow.Reached {
			add(true, state)
		}
	}
	returning, jumps := code.ToExits(p.pc)
	g.returns = len(returning) > 0
	if g.returns && hint == nil && len(g.candidates) > 0 {
		in, out := g.candidates[0].cfa, returning[0].CFA
		g.certain = in.Kind == out.Kind && in.Base == out.Base && in.Offset == out.Offset
	}
	add(true, returning...)
	if !p.generated { // An interpreter jumps from each bytecode to the next.
		add(false, jumps...)
	} else if symbol, found := s.symbolAt(p.pc.Within()); found && !g.returns {
		// A method that never returns may keep no frame pointer, which would then skip its caller.
		if state, reach := code.FromEntry(symbol.Start, p.pc); reach == codeflow.Reached && state.CFA.Base == s.arch.SP {
			add(false, state)
		}
	}
	if record := s.arch.FrameRecord; record == arch.RecordAtTop || record == arch.RecordAtBottom {
		add(false, s.frameRecordAt(s.arch.FP, 0))
	}
	return g
}

// forgetting makes the preserved registers unknown that a state has no rule for.
func (s *AddressSpace) forgetting(state State) State {
	for _, r := range s.arch.Registers {
		if _, found := state.Rule(r.Number); !found && r.Preserved && !r.PerThread && r.Number != s.arch.SP {
			state.Set(Rule{Reg: r.Number, Kind: Undefined})
		}
	}
	return state
}

// frameRecordAt is the state of a frame that keeps its caller's frame pointer at base+offset, and the return address behind it.
func (s *AddressSpace) frameRecordAt(base arch.Reg, offset int64) State {
	word := int64(s.arch.WordSize)
	state := State{CFA: Rule{Kind: Is, Base: base, Offset: offset + 2*word}, Return: s.arch.Return}
	state.Save(s.arch.FP, -2*word)
	state.Save(s.arch.Return, -word)
	return s.forgetting(state)
}

// guess finds a step for a frame that has no unwind information, or none that can be used.
func (c *Cursor) guess() (*step, error) {
	if c.pc.Return && c.space.isEntryPoint(c.pc) || c.isJumpedTo() {
		return nil, ErrOutermost
	}
	g := c.plan.guesses()
	if g.certain { // Then damage is reported, not guessed around.
		if err := c.try(g.candidates[0].step, new(caller)); errors.Is(err, ErrBadFrame) {
			return nil, err
		}
	}
	if c.plan.code && !g.readable {
		if t := c.guessPastMissingCode(g); t != nil {
			return t, nil
		}
		return nil, fail(ErrNoInfo, "the code at %v and its unwind information are missing", c.pc.Addr)
	}
	for _, candidate := range g.candidates {
		if t := c.check(g, candidate); t != nil && !c.isStaleLink(t) {
			return t, nil
		}
	}
	if !c.plan.code {
		return nil, fail(ErrBadFrame, "%v is not in any code and no call led there, so the stack may be overwritten", c.pc.Addr)
	}
	if t, _ := c.scan(g, ^arch.Addr(0)); t != nil {
		return t, nil
	}
	if !g.returns && c.endsChain() {
		return nil, ErrOutermost
	}
	return nil, cmp.Or(c.plan.missing, fail(ErrNoInfo, "no unwind information covers %v, and the stack holds no likely caller", c.pc.Addr))
}

// endsChain reports whether the frame may have the mark that the ABIs give a thread's first: a frame pointer, or a back chain, of zero.
func (c *Cursor) endsChain() bool {
	link, err := c.Register(c.space.arch.FP)
	if record := c.space.arch.FrameRecord; record == arch.BackChain || record == arch.KeptBackChain {
		link, err = c.wordAt(c.sp)
	}
	return err == nil && link == 0 || errors.Is(err, ErrLost)
}

// check gives a candidate's step, or a better one to the same caller, if that caller is credible.
func (c *Cursor) check(g *guesses, candidate candidate) *step {
	var to caller
	if c.try(candidate.step, &to) != nil || !c.climbs(&to) {
		return nil
	}
	switch v := c.judge(g, to.plan); {
	case !v.possible:
		return nil
	case !c.plan.code, candidate.method == ByCFI && c.leadsTo(v.step, &to):
		return candidate.step
	case c.leadsTo(v.step, &to):
		return v.step
	case candidate.firm:
		return candidate.step
	case v.step != nil && c.try(v.step, new(caller)) == nil, v.precedes && to.pcPlace.kind != inMemory:
		return nil
	}
	if g.readable && !c.plan.generated { // The frame pointer may be that of a frame further out.
		if nearer, proven := c.scan(g, to.sp); proven {
			return nearer
		}
	}
	return c.placeCaller(candidate.step, &to)
}

// climbs reports whether a guessed caller lies higher on the same stack.
func (c *Cursor) climbs(to *caller) bool {
	return c.isLeaf(to) || to.sp > c.sp && c.sameMapping(c.sp, to.sp) && to.sp%arch.Addr(c.space.arch.WordSize) == 0
}

// leadsTo reports whether a step, which may be nil, takes the return address from the same place as another did.
func (c *Cursor) leadsTo(t *step, other *caller) bool {
	var to caller
	return t != nil && c.try(t, &to) == nil && to.pcPlace == other.pcPlace
}

// judge tells whether this frame can have been called from the return address that from stands at.
func (c *Cursor) judge(g *guesses, from *plan) verdict {
	if known, found := g.verdicts.Load(from.pc); found {
		return known.(verdict)
	}
	s, code := c.space, c.space.code()
	target, called := code.CallBefore(from.pc.Addr)
	v := verdict{possible: called}
	switch {
	case from.context != notSignal || s.isEntryPoint(from.pc) && !called, from.generated, !code.Readable(from.pc.Within()):
		v.possible = true // Kernels, thread libraries and interpreters push return addresses by hand.
	case target == 0 || c.plan.generated:
	case code.Analysable():
		state, reach := code.FromEntry(target, c.pc)
		v.possible = reach != codeflow.Unreachable
		if reach == codeflow.Reached {
			v.step = s.analysed(state)
		}
	}
	if v.possible && v.step == nil && !c.pc.Return && s.arch.Return != s.arch.PC && code.Analysable() {
		_, reach := code.FromEntry(from.pc.Addr, c.pc)
		v.precedes = reach == codeflow.Reached
	}
	g.verdicts.Store(from.pc, v)
	return v
}

// placeCaller corrects the caller's SP after a step by a frame record that lies
// at the bottom of its frame. The caller's own record and unwind information tell where its frame begins.
func (c *Cursor) placeCaller(t *step, to *caller) *step {
	a, next := c.space.arch, to.plan.step
	own, _ := t.state.Rule(a.FP)
	if a.FrameRecord != arch.RecordAtBottom || next == nil || next.cfa.base != spSlot || own.Kind != At || own.Base != CFA {
		return t
	}
	callers, _ := next.state.Rule(a.FP)
	fp, err := c.wordAt(to.cfa.Add(own.Offset))
	sp := arch.Addr(fp).Add(-callers.Offset - next.cfa.Offset)
	if err != nil || callers.Kind != At || sp < to.sp {
		return t
	}
	state := t.state
	state.Set(Rule{Reg: a.SP, Kind: Is, Base: CFA, Offset: int64(sp - to.cfa)})
	return c.space.compile(state, t.method)
}

// isEntryPoint reports whether pc is in a function in which threads or contexts begin.
func (s *AddressSpace) isEntryPoint(pc arch.PC) bool {
	for _, addr := range [...]arch.Addr{pc.Within(), pc.Addr} {
		symbol, _ := s.symbolAt(addr)
		switch strings.TrimSuffix(symbol.Name, ".abi0") {
		case "__start_context", "__startcontext": // makecontext makes its first instruction a return address.
			return true
		case "makecontext", "_start", "_dl_start_user", "clone", "__clone", "clone3", "__clone3", "thread_start",
			"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.mcall", "runtime.morestack", "runtime.clone":
			return addr == pc.Within()
		}
	}
	return false
}
