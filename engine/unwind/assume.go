package unwind

import "cairn/engine/arch"

// Assume gives an integer register another value in this cursor alone, to see where the walk then leads. The target is not touched.
func (c *Cursor) Assume(reg arch.Reg, value uint64) error {
	if c.space.slots.of(reg) == noSlot {
		return fail(ErrBadRegister, "%s plays no part in unwinding", c.space.arch.RegisterName(reg))
	}
	c.hold(reg, value)
	c.follow(reg, arch.Addr(value))
	c.foundBy = ByAssumption
	return nil
}

// AssumeFrame moves the cursor to a frame of which only the PC and SP are known. The target is not touched.
func (c *Cursor) AssumeFrame(pc, sp arch.Addr) {
	_, called := c.space.code().CallBefore(pc)
	c.jump(arch.PC{Addr: pc, Return: called}, sp, ByAssumption)
	c.switches, c.landmark = 0, 0
}

// SwitchTo moves to a frame that a language runtime's records name, which may lie on another stack.
// Of the other registers, only those given are known there.
func (c *Cursor) SwitchTo(pc arch.PC, sp arch.Addr, registers map[arch.Reg]uint64) error {
	caller := *c
	caller.jump(pc, sp, ByRuntime)
	if !caller.plan.code {
		return fail(ErrBadFrame, "the runtime's records lead to %v, which is not in any code", pc.Addr)
	}
	for reg, value := range registers {
		if c.space.slots.of(reg) != noSlot {
			caller.hold(reg, value)
		}
	}
	if err := caller.switchStack(pc.Addr, sp); err != nil {
		return err
	}
	*c = caller
	return nil
}

// MarkGap notes that frames may be missing before this one, as [Cursor.AfterGap] then reports.
func (c *Cursor) MarkGap() { c.afterGap = true }

func (c *Cursor) jump(pc arch.PC, sp arch.Addr, method Method) {
	c.Clobber()
	c.hold(c.space.arch.PC, uint64(pc.Addr))
	c.hold(c.space.arch.SP, uint64(sp))
	c.foundBy = method
	c.moveTo(c.space.planAt(pc), sp)
}

// Clobber forgets all registers but PC, SP and the thread pointer, as after a step over code whose convention preserves none, such as Go's.
func (c *Cursor) Clobber() {
	c.valid = 1<<pcSlot | 1<<spSlot | c.space.slots.perThread
	c.lost, c.stopped, c.disturbed = ^c.valid, false, true
}

// hold keeps a value for a register that has a slot, in the cursor.
func (c *Cursor) hold(reg arch.Reg, value uint64) {
	s := c.space.slots.of(reg)
	c.put(s, place{computed, value})
	c.valid, c.lost = c.valid|1<<s, c.lost&^(1<<s)
}

// follow moves the cursor if a register that has changed is its PC or SP.
func (c *Cursor) follow(reg arch.Reg, value arch.Addr) {
	switch reg {
	case c.space.arch.SP:
		c.sp = value
	case c.space.arch.PC:
		_, called := c.space.code().CallBefore(value)
		c.moveTo(c.space.planAt(arch.PC{Addr: value, Return: called && !c.stopped}), c.sp)
	}
}
