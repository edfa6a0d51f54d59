package unwind

import (
	"slices"

	"cairn/engine/arch"
)

// entry is what is known of whether a call led into the code that a frame stands in.
type entry uint8

const (
	cannotEnter entry = iota
	mayEnter
	enters
)

// entryFrom judges the call before a return address, for a frame whose code is missing.
func (c *Cursor) entryFrom(g *guesses, from *plan) entry {
	code := c.space.code()
	target, _ := code.CallBefore(from.pc.Addr)
	switch destination := code.Destination(from.pc.Addr); {
	case destination != 0 && c.space.mappingAt(destination).Executable && c.sameMapping(c.pc.Within(), destination):
		return enters
	case destination != target && code.Readable(destination), !c.judge(g, from).possible:
		return cannotEnter
	}
	return mayEnter
}

// guessPastMissingCode finds the caller of a frame whose code is missing, or gives nil. That code may keep no frame pointer, and the
// register would then skip a caller. So a nearer return address wins, if the tables lead on from it through credible callers.
func (c *Cursor) guessPastMissingCode(g *guesses) *step {
	var chained *step
	limit := ^arch.Addr(0)
	for _, candidate := range g.candidates {
		var to caller
		if t := c.check(g, candidate); t != nil && c.try(t, &to) == nil {
			if c.entryFrom(g, to.plan) == enters || candidate.method != ByFramePointer {
				return t
			}
			chained, limit = t, arch.Addr(to.pcPlace.word)
			break
		}
	}
	if a := c.space.arch; c.stopped && a.Return != a.PC {
		if t := c.confirmed(g, c.space.forgetting(EntryState(a)), true); t != nil {
			return t
		}
	}
	for at, from := range c.codeAddresses(limit) {
		if !c.space.expectsReturn(from) {
			continue
		}
		if t := c.scanStep(at); t != nil {
			t = c.confirmed(g, t.state, chained == nil || c.stopped && at == c.sp)
			if t != nil {
				return t
			}
		}
	}
	return chained
}

// confirmed gives the step for a state that finds a return address, if that is the caller's, or nil.
// Unless it is likely to be, its call or its own caller's must be seen to lead the right way.
func (c *Cursor) confirmed(g *guesses, state State, likely bool) *step {
	var to caller
	if c.try(c.space.compile(state, ByScan), &to) != nil || to.plan.step == nil || !c.space.expectsReturn(to.plan) {
		return nil
	}
	entry := c.entryFrom(g, to.plan)
	if entry == cannotEnter {
		return nil
	}
	for _, state := range c.completions(state, &to) {
		t, frame := c.space.compile(state, ByScan), *c
		if frame.apply(t) != nil {
			continue
		}
		support, _ := frame.support()
		if entry == enters && support != refuted || support == supported && (likely || frame.hasProvenCaller()) {
			return t
		}
	}
	return nil
}

// hasProvenCaller reports whether the tables lead to a direct call of the frame's function.
func (c *Cursor) hasProvenCaller() bool {
	var to caller
	return c.try(c.plan.step, &to) == nil && c.judge(c.plan.guesses(), to.plan).step != nil
}

// passesOverCallers reports whether a guessed step from missing or generated code passes over other addresses in such code.
// Nothing tells whether those are callers, or were left by calls that have returned.
func (c *Cursor) passesOverCallers(t *step) bool {
	var to caller
	switch {
	case t.method != ByFramePointer && t.method != ByScan, !c.plan.generated && !c.space.isMissing(c.pc):
		return false
	case c.try(t, &to) != nil || to.pcPlace.kind != inMemory:
		return false
	}
	if a := c.space.arch; c.stopped && a.Return != a.PC {
		link, err := c.Register(a.Return)
		if pc := (arch.PC{Addr: arch.Addr(link & c.codeMask), Return: true}); err == nil && pc != to.plan.pc && c.space.isMissing(pc) {
			return true
		}
	}
	for _, from := range c.codeAddresses(arch.Addr(to.pcPlace.word)) {
		// A scan passes over an interpreter's return addresses, which follow no call. Frame pointers do not.
		suspect := t.method == ByScan || to.plan.generated && c.space.expectsReturn(from)
		if c.space.isMissing(from.pc) || from.generated && suspect {
			return true
		}
	}
	return false
}

func (s *AddressSpace) isMissing(pc arch.PC) bool {
	return s.mappingAt(pc.Within()).Executable && !s.code().Readable(pc.Within())
}

// completions gives the ways in which a state that only finds the return address may find the caller's SP and frame pointer.
func (c *Cursor) completions(state State, to *caller) []State {
	a, next := c.space.arch, to.plan.step
	state.Rules = slices.Clone(state.Rules)
	if next.cfa.Kind == Is && next.cfa.Base == a.FP { // The caller's own code tells how far above its SP its frame pointer is.
		procedure, _ := c.space.find(to.plan.pc.Within())
		if size, known := c.space.code().FrameSize(procedure.Start, to.plan.pc); known {
			state.Set(Rule{Reg: a.FP, Kind: Is, Base: CFA, Offset: int64(to.sp-to.cfa) + size - next.cfa.Offset})
			return []State{state}
		}
	}
	untouched := state
	untouched.Rules = slices.Clone(state.Rules)
	untouched.Set(Rule{Reg: a.FP, Kind: Same})
	states := []State{state, untouched}
	// A leaf may have taken room on the stack. A record at the bottom of a frame then tells where its caller's begins.
	record, _ := next.state.Rule(a.FP)
	atBottom := a.FrameRecord == arch.RecordAtBottom
	fp, err := c.Register(a.FP)
	if atBottom && err == nil && next.cfa.base == spSlot && record.Kind == At && to.pcPlace.kind != inMemory {
		placed := untouched
		placed.CFA.Offset += int64(arch.Addr(fp).Add(-record.Offset-next.cfa.Offset) - to.sp)
		states = append([]State{placed}, states...)
	}
	return states
}
