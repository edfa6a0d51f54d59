package unwind

import (
	"iter"

	"cairn/engine/arch"
)

const (
	maxScanWords = 1 << 17 // A megabyte: more than the locals of any sane frame.
	maxDoubtful  = 16      // So many merely possible callers are passed over in search of a proven one.
)

// codeAddresses yields each place on the stack, from SP up to limit, that holds an address in code, with the plan for a return there.
func (c *Cursor) codeAddresses(limit arch.Addr) iter.Seq2[arch.Addr, *plan] {
	return func(yield func(arch.Addr, *plan) bool) {
		word := arch.Addr(c.space.arch.WordSize)
		for i, at, held := 0, (c.sp+word-1)&-word, false; i < maxScanWords && at < limit; i, at = i+1, at+word {
			value, err := c.wordAt(at)
			if held && (err != nil || !c.sameMapping(at-word, at)) { // SP itself may lie in a guard page.
				return
			}
			held = err == nil
			if pc := (arch.PC{Addr: arch.Addr(value & c.codeMask), Return: true}); held && c.space.mappingAt(pc.Within()).Executable && !yield(at, c.space.planAt(pc)) {
				return
			}
		}
	}
}

// scan looks up the stack, as far as limit, for an address behind a call that can have led to this frame.
// It is proven if the code from that call to the PC puts the return address just there.
func (c *Cursor) scan(g *guesses, limit arch.Addr) (first *step, proven bool) {
	doubtful := 0
	for at, from := range c.codeAddresses(limit) {
		v, found := c.judge(g, from), caller{pcPlace: place{inMemory, uint64(at)}}
		switch {
		case !v.possible || !c.space.expectsReturn(from):
			continue
		case c.leadsTo(v.step, &found):
			return c.space.compile(v.step.state, ByScan), true
		case v.step != nil && c.try(v.step, &found) == nil:
			continue
		case first == nil:
			first = c.scanStep(at)
		}
		doubtful++
		if doubtful == maxDoubtful {
			break
		}
	}
	return first, false
}

// expectsReturn reports whether a plan's address is seen to be behind a call, or is a signal's trampoline.
func (s *AddressSpace) expectsReturn(p *plan) bool {
	_, called := s.code().CallBefore(p.pc.Addr)
	return called || p.context != notSignal
}

// scanStep is the step to the caller whose return address is at a place on the stack, or nil.
func (c *Cursor) scanStep(at arch.Addr) *step {
	a, word := c.space.arch, int64(c.space.arch.WordSize)
	state := c.space.frameRecordAt(a.SP, int64(at-c.sp)-word)
	state.CFA.Offset += a.ReturnSlot - word
	state.Save(a.Return, -a.ReturnSlot)
	// The caller's frame pointer points higher up. It is still in its register, or was saved first, or is lost.
	higher := func(fp uint64, err error) bool {
		return err == nil && arch.Addr(fp) > at && c.sameMapping(at, arch.Addr(fp))
	}
	switch {
	case c.space.code().Analysable() && higher(c.wordAt(at.Add(-word))):
	case higher(c.Register(a.FP)):
		state.Set(Rule{Reg: a.FP, Kind: Same})
	default:
		state.Set(Rule{Reg: a.FP, Kind: Undefined})
	}
	var to caller
	t := c.space.compile(state, ByScan)
	if c.try(t, &to) != nil || to.sp <= c.sp {
		return nil
	}
	return c.placeCaller(t, &to)
}

// Candidates yields a cursor for each address on the stack above this frame that lies behind a call.
// They are where to go on when the stack is damaged. Many are left over from calls that have returned.
func (c *Cursor) Candidates() iter.Seq[Cursor] {
	from := *c
	return func(yield func(Cursor) bool) {
		if from.plan == nil {
			return
		}
		for at, p := range from.codeAddresses(^arch.Addr(0)) {
			if !from.space.expectsReturn(p) {
				continue
			}
			if t, candidate := from.scanStep(at), from; t != nil && candidate.apply(t) == nil && !yield(candidate) {
				return
			}
		}
	}
}
