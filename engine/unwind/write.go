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
