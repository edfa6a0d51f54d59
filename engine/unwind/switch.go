package unwind

import "cairn/engine/arch"

// SwitchTo moves to a frame that a language runtime's records name, which may lie on another stack.
// Of the other registers, only those given are known there.
func (c *Cursor) SwitchTo(pc arch.PC, sp arch.Addr, registers map[arch.Reg]uint64) error {
	caller := *c
	caller.Clobber()
	caller.put(pcSlot, place{computed, uint64(pc.Addr)})
	caller.put(spSlot, place{computed, uint64(sp)})
	for reg, value := range registers {
		if slot := c.space.slots.of(reg); slot != noSlot {
			caller.put(slot, place{computed, value})
			caller.valid, caller.lost = caller.valid|1<<slot, caller.lost&^(1<<slot)
		}
	}
	caller.foundBy = ByRuntime
	if caller.moveTo(c.space.planAt(pc), sp); !caller.plan.code {
		return fail(ErrBadFrame, "the runtime's records lead to %v, which is not in any code", pc.Addr)
	}
	if err := caller.switchStack(pc.Addr, sp); err != nil {
		return err
	}
	*c = caller
	return nil
}

// Clobber forgets all registers but PC and SP, as after a step over code whose convention preserves none, such as Go's.
func (c *Cursor) Clobber() {
	c.valid = 1<<pcSlot | 1<<spSlot
	c.lost, c.stopped, c.disturbed = ^c.valid, false, true
}
