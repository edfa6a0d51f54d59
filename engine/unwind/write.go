package unwind

import (
	"errors"

	"cairn/engine/arch"
)

// RegisterWriter is a [Thread] whose registers can be changed.
type RegisterWriter interface {
	// WriteRegister sets a register, or its first bytes where contents is shorter. Bytes must give the new contents afterwards.
	WriteRegister(reg arch.Reg, contents []byte) error
}

// Resumer is a [Thread] that can be set running.
type Resumer interface {
	RegisterWriter
	Resume() error
}

// SetRegister changes the value that an integer register has in this frame, in the target, where it is saved.
// One that is saved nowhere, as SP and the clobbered registers are, changes in the cursor only, for [Cursor.Resume].
func (c *Cursor) SetRegister(reg arch.Reg, value uint64) error {
	return c.SetRegisterBytes(reg, c.space.arch.Encode(value, c.space.arch.WordSize))
}

// SetRegisterBytes is SetRegister for any register, with its contents in the target's byte order.
func (c *Cursor) SetRegisterBytes(reg arch.Reg, contents []byte) error {
	a := c.space.arch
	p, size, err := c.resolve(reg, false)
	if errors.Is(err, ErrLost) && c.space.slots.of(reg) != noSlot {
		p, size, err = place{kind: computed}, min(a.Register(reg).Size, 8), nil
	}
	if err != nil {
		return err
	}
	if len(contents) != size {
		return fail(ErrBadRegister, "%s takes %d bytes here, not %d", a.RegisterName(reg), size, len(contents))
	}
	memory, writesMemory := c.space.target.(MemoryWriter)
	thread, writesRegisters := c.thread.(RegisterWriter)
	switch {
	case p.kind == inMemory && writesMemory:
		err = memory.WriteMemory(arch.Addr(p.word), contents)
		c.stack = nil // A view may be of a copy.
	case p.kind == unmoved && writesRegisters:
		err = thread.WriteRegister(arch.Reg(p.word), contents)
	case p.kind == computed && (writesMemory || writesRegisters):
		c.hold(reg, a.Uint(contents))
	default:
		return fail(ErrReadOnly, "%s cannot be set, as the accessors only read", a.RegisterName(reg))
	}
	if err == nil {
		c.follow(reg, arch.Addr(a.Uint(contents)))
	}
	return err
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
	if caller.jump(pc, sp, ByRuntime); !caller.plan.code {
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

// Resume sets the thread's registers to those of this frame, as far as they are known, and lets it run.
// The frames within are abandoned. A signal mask is not restored; resume in the signal frame for that.
func (c *Cursor) Resume() error {
	thread, can := c.thread.(Resumer)
	if !can {
		return fail(ErrReadOnly, "the thread cannot be resumed, as the accessors only read")
	}
	if c.plan == nil {
		return c.Step()
	}
	// All are read before any is written, since one may be saved in another.
	registers := c.space.arch.Registers
	contents := make([][]byte, len(registers))
	for i, r := range registers {
		value, err := c.RegisterBytes(r.Number)
		if err != nil && !errors.Is(err, ErrLost) {
			return err
		}
		if at := c.SavedAt(r.Number); at.Register == nil || at.Register.Number != r.Number {
			contents[i] = append(contents[i], value...)
		}
	}
	for i, r := range registers {
		if contents[i] != nil {
			if err := thread.WriteRegister(r.Number, contents[i]); err != nil {
				return err
			}
		}
	}
	return thread.Resume()
}
