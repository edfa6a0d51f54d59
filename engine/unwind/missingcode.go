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
	destination := c.space.code().Destination(from.pc.Addr)
	switch {
	case destination != 0 && c.sameMapping(c.pc.Within(), destination) && c.space.mappingAt(destination).Executable:
		return enters
	case !c.judge(g, from).possible:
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
			if t = c.confirmed(g, t.state, chained == nil || c.stopped && at == c.sp); t != nil {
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
		next := frame
		if next.apply(frame.plan.step) != nil || !next.pc.Return {
			if frame.credibleCallers() == enoughCallers && entry == enters {
				return t
			}
			continue
		}
		// A call that has returned leaves its address in the missing function's frame, from which a step leads to that function's own.
		if c.entryFrom(g, next.plan) == enters {
			continue
		}
		proven := frame.judge(frame.plan.guesses(), next.plan).step != nil
		if count := frame.credibleCallers(); (count == enoughCallers || count > 0 && (proven || entry == enters)) && (likely || proven || entry == enters) {
			return t
		}
	}
	return nil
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
	// On arm64 a leaf may have taken room on the stack, and the frame pointer then tells where its caller's begins.
	record, _ := next.state.Rule(a.FP)
	if fp, err := c.Register(a.FP); a == arch.ARM64 && err == nil && next.cfa.base == spSlot && record.Kind == At && to.pcPlace.kind != inMemory {
		placed := untouched
		placed.CFA.Offset += int64(arch.Addr(fp).Add(-record.Offset-next.cfa.Offset) - to.sp)
		states = append([]State{placed}, states...)
	}
	return states
}
