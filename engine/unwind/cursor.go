package unwind

import (
	"errors"

	"cairn/engine/arch"
)

// Thread supplies the registers of a stopped thread. [arch.Registers] is one.
// It may also implement [RegisterWriter] and [Resumer].
type Thread interface {
	// Bytes gives a register's contents in the target's byte order, or nil where they are unknown.
	Bytes(arch.Reg) []byte
}

// Cursor stands on one frame of a stack. It is a plain value: a copy steps on its own.
type Cursor struct {
	space    *AddressSpace
	thread   Thread
	context  arch.Addr // The signal context that unmoved registers are in; 0 while they are in the thread.
	plan     *plan     // Nil where PC or SP is unknown.
	pc       arch.PC
	sp       arch.Addr
	codeMask uint64 // The bits of a return address that are no signature.

	stack      []byte // The memory viewed last, which starts at stackStart.
	stackStart arch.Addr

	landmark arch.Addr // An SP passed earlier; to meet it again is to go in circles.
	switches uint16    // How many unusual steps there were.

	foundBy   Method
	afterGap  bool
	stopped   bool    // The frame is at an instruction rather than in a call, so no register is clobbered.
	disturbed bool    // An inner frame changed registers that have no slot.
	valid     slotSet // Those that no call has clobbered.
	lost      slotSet
	kinds     [slotCount]placeKind
	words     [slotCount]uint64
}

// Start gives a cursor on a thread's innermost frame. If the thread lacks a PC or SP, Step says so.
func (s *AddressSpace) Start(thread Thread) Cursor {
	c := Cursor{space: s, thread: thread, codeMask: s.arch.CodeMask}
	if registers, whole := thread.(arch.Registers); whole {
		c.codeMask = registers.CodeMask()
	}
	c.stopIn(0)
	return c
}

// StartAtSignal gives a cursor on the frame that a signal interrupted. ucontext is the address of the
// ucontext_t that its handler received.
func (s *AddressSpace) StartAtSignal(ucontext arch.Addr) Cursor {
	c := Cursor{space: s, thread: arch.Registers{Arch: s.arch}, codeMask: s.arch.CodeMask, foundBy: BySignalContext}
	c.stopIn(ucontext.Add(s.arch.UContext))
	return c
}

// stopIn takes all registers from a signal context, or with 0 from the thread.
func (c *Cursor) stopIn(context arch.Addr) {
	c.context, c.stopped, c.disturbed = context, true, false
	c.valid, c.lost, c.kinds, c.plan = ^slotSet(0), 0, [slotCount]placeKind{}, nil
	if pc, sp, err := c.origin(); err == nil {
		c.moveTo(c.space.planAt(arch.PC{Addr: pc}), sp)
	}
}

// origin reads the PC and SP that the walk or its last signal frame started with.
func (c *Cursor) origin() (pc, sp arch.Addr, err error) {
	a := c.space.arch
	var values [2]uint64
	for i, reg := range [...]arch.Reg{a.PC, a.SP} {
		if values[i], err = c.load(place{unmoved, uint64(reg)}); err != nil {
			break
		}
	}
	return arch.Addr(values[0]), arch.Addr(values[1]), err
}

func (c *Cursor) moveTo(p *plan, sp arch.Addr) {
	c.plan, c.pc, c.sp, c.afterGap = p, p.pc, sp, false
	if p.context != notSignal {
		c.pc.Return = false // A handler returns to the trampoline's first instruction, which no call precedes.
	}
}

// PC is where the frame stands in its code.
func (c *Cursor) PC() arch.PC { return c.pc }

// SP is the frame's stack pointer.
func (c *Cursor) SP() arch.Addr { return c.sp }

// FoundBy is how the walk came to this frame.
func (c *Cursor) FoundBy() Method { return c.foundBy }

// AfterGap reports whether the guess that found this frame may have passed over others, in missing or generated code.
func (c *Cursor) AfterGap() bool { return c.afterGap }

// IsSignalFrame reports whether this is a signal's trampoline, between a handler and what it interrupted.
func (c *Cursor) IsSignalFrame() bool {
	return c.plan != nil && (c.plan.context != notSignal || c.plan.step != nil && c.plan.step.method == BySignalContext)
}

// SignalContext gives the address of the struct sigcontext that a signal frame holds, or 0.
func (c *Cursor) SignalContext() arch.Addr {
	if c.plan == nil || c.plan.context == notSignal {
		return 0
	}
	return c.sp.Add(c.plan.context)
}

// Procedure describes the frame's procedure.
func (c *Cursor) Procedure() (Procedure, error) { return c.space.ProcedureAt(c.pc.Within()) }

// Name gives the name of the frame's function, and how far into it the PC lies.
func (c *Cursor) Name() (name string, offset uint64, err error) {
	if name, offset, err = c.space.NameAt(c.pc.Within()); err == nil {
		offset += uint64(c.pc.Addr - c.pc.Within())
	}
	return name, offset, err
}

// CFA gives the canonical frame address: the caller's stack pointer at the call, plus the architecture's CFAOffset.
func (c *Cursor) CFA() (arch.Addr, error) {
	if c.plan != nil && c.plan.step != nil {
		if cfa, err := c.cfa(c.plan.step); !errors.Is(err, ErrLost) {
			return cfa, err
		}
	}
	caller := *c
	if err := caller.Step(); err != nil {
		return 0, err
	}
	return caller.sp.Add(c.space.arch.CFAOffset), nil
}

// Rule says in words how the caller is found, or gives "" where it is not.
func (c *Cursor) Rule() string {
	switch {
	case c.plan == nil:
		return ""
	case c.plan.context != notSignal:
		return "all registers are in the signal context at " + c.SignalContext().String()
	case c.plan.step != nil:
		return c.plan.step.state.Text(c.space.arch)
	}
	if t, err := c.guess(); err == nil {
		return t.state.Text(c.space.arch)
	}
	return ""
}
