package unwind

import (
	"strings"

	"cairn/engine/arch"
)

// byBackChain is the step by the word at SP, where the ABI has every frame keep that.
func (s *AddressSpace) byBackChain() *step {
	state := State{CFA: Rule{Kind: At, Base: s.arch.SP}, Return: s.arch.Return}
	state.Save(s.arch.Return, -s.arch.ReturnSlot)
	return s.compile(s.forgetting(state), ByFramePointer)
}

// isStaleLink reports whether a step by the link register is that of a frame which has saved it already, or made a call since.
func (c *Cursor) isStaleLink(t *step) bool {
	s := c.space
	var linked, chained caller
	if s.arch.FrameRecord != arch.KeptBackChain || c.try(t, &linked) != nil || linked.pcPlace.kind == inMemory || !c.plan.code {
		return false
	}
	if c.try(s.byBackChain(), &chained) == nil && chained.plan.pc == linked.plan.pc {
		return true
	}
	own, named := s.symbolAt(c.pc.Within())
	other, _ := s.symbolAt(linked.plan.pc.Within())
	return named && other == own
}

// isJumpedTo reports whether the frame is the C library's first, to which POWER's _start jumps with a link register of zero.
func (c *Cursor) isJumpedTo() bool {
	if c.space.arch.FrameRecord != arch.KeptBackChain {
		return false
	}
	symbol, _ := c.space.symbolAt(c.pc.Within())
	return strings.HasPrefix(symbol.Name, "__libc_start_main")
}
