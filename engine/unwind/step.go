package unwind

import (
	"errors"
	"fmt"
	"math/bits"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/expr"
)

// maxSwitches bounds the unusual steps in one walk, such as signal frames and changes of stack.
// All others climb through memory, so every walk ends.
const maxSwitches = 1<<16 - 1

// Step moves to the caller's frame. It gives [ErrOutermost] itself at the true end of the stack;
// any other error says why the walk can go no further. After an error the cursor is where it was.
func (c *Cursor) Step() error {
	switch p := c.plan; {
	case p == nil:
		_, _, err := c.origin()
		return err
	case c.isNewThread():
		return ErrOutermost
	case p.step != nil:
		err := c.apply(p.step)
		if err == nil || err == ErrOutermost { //nolint:errorlint // It is never wrapped, and this is the hot path.
			return err
		}
		return c.stepDespite(err)
	case p.context != notSignal:
		return c.leaveSignalFrame()
	}
	t, err := c.guess()
	if err != nil {
		return err
	}
	gap := c.passesOverCallers(t)
	if err := c.apply(t); err != nil {
		return err
	}
	c.afterGap = gap
	return nil
}

// stepDespite guesses where the unwind information has failed through no fault of the stack.
func (c *Cursor) stepDespite(failure error) error {
	switch {
	case errors.Is(failure, ErrLost) && c.lacksVectorLength() && c.guessVectorLength():
		return nil
	case c.lost != 0 && errors.Is(failure, ErrLost): // A guess further in lost the frame pointer.
		t, err := c.guess()
		if err != nil {
			return failure
		}
		return c.apply(t)
	case c.pc.Return && errors.Is(failure, ErrBadFrame) && c.space.isEntryPoint(c.pc):
		return ErrOutermost
	case c.stopped && errors.Is(failure, ErrBadFrame): // Hand-written tables can be wrong, as for glibc's memcpy on 386.
		g := c.plan.guesses()
		for _, candidate := range g.candidates {
			if t := c.check(g, candidate); t != nil && candidate.firm {
				return c.apply(t)
			}
		}
	}
	return failure
}

// Apply steps by a state of the caller's choosing, such as one kept from [Procedure.States].
func (c *Cursor) Apply(state State) error { return c.apply(c.space.compile(state, ByCFI)) }

func (c *Cursor) leaveSignalFrame() error {
	caller := *c
	caller.foundBy = BySignalContext
	caller.stopIn(c.SignalContext())
	if caller.plan == nil {
		_, _, err := caller.origin()
		return fmt.Errorf("the context that the signal saved is lost: %w", err)
	}
	if err := caller.switchStack(caller.pc.Addr, caller.sp); err != nil {
		return err
	}
	*c = caller
	return nil
}

// caller is where a step leads.
type caller struct {
	cfa, sp          arch.Addr
	pcPlace, spPlace place
	plan             *plan
}

// try works out where a step leads, and whether that can be a frame.
func (c *Cursor) try(t *step, to *caller) (err error) {
	if t.pc.Kind == Undefined {
		return ErrOutermost
	}
	if to.cfa, err = c.cfa(t); err != nil {
		return fmt.Errorf("the frame's address is unknown: %w", err)
	}
	var pc, sp uint64
	if to.pcPlace, pc, err = c.recover(&t.pc, to.cfa); err != nil {
		return fmt.Errorf("the return address is lost: %w", err)
	}
	if to.spPlace, sp, err = c.recover(&t.sp, to.cfa); err != nil {
		return fmt.Errorf("the caller's stack pointer is lost: %w", err)
	}
	to.sp = arch.Addr(sp)
	if !t.interrupted {
		pc &= c.codeMask
	}
	if pc == 0 && !t.interrupted {
		return c.zeroReturn(to.pcPlace)
	}
	to.plan = c.space.planAt(arch.PC{Addr: arch.Addr(pc), Return: !t.interrupted})
	if !to.plan.code && !t.interrupted {
		return fail(ErrBadFrame, "the return address %v is not in any code, so the stack may be overwritten", arch.Addr(pc))
	}
	return nil
}

// zeroReturn judges a return address of zero, which ends some stacks by convention, and others by a stray memset.
func (c *Cursor) zeroReturn(from place) error {
	if from.kind != inMemory || c.isJumpedTo() {
		return ErrOutermost
	}
	return fail(ErrBadFrame, "the return address at %v is zero, so the stack may be overwritten", arch.Addr(from.word))
}

func (c *Cursor) apply(t *step) error {
	var to caller
	if err := c.try(t, &to); err != nil {
		return err
	}
	if to.sp > c.sp && to.plan.pc.Addr == c.pc.Addr && (to.pcPlace.kind != inMemory || to.pcPlace == place{c.kinds[pcSlot], c.words[pcSlot]}) {
		return fail(ErrBadFrame, "the rules at %v find no return address but the frame's own", c.pc.Addr)
	}
	if to.sp <= c.sp || to.pcPlace.kind != inMemory {
		if err := c.allowUnusual(t, &to); err != nil {
			return err
		}
	}
	callee := c
	if t.chained {
		unchanged := *c
		callee = &unchanged
	}
	lost := c.lost&^t.restored | t.lost
	for i := range t.rules {
		rule := &t.rules[i]
		if rule.Kind == At && rule.Base == CFA {
			c.put(rule.slot, place{inMemory, uint64(to.cfa.Add(rule.Offset))})
		} else if found, err := callee.locate(rule, to.cfa); err == nil {
			c.put(rule.slot, found)
		} else {
			lost |= 1 << rule.slot
		}
	}
	c.put(pcSlot, to.pcPlace)
	c.put(spSlot, to.spPlace)
	c.valid, c.lost = c.valid&c.space.slots.preserved|t.restored, lost
	c.foundBy, c.stopped, c.disturbed = t.method, false, c.disturbed || t.untracked
	c.moveTo(to.plan, to.sp)
	return nil
}

// allowUnusual judges a step after which SP is no higher, or that takes nothing from the stack.
func (c *Cursor) allowUnusual(t *step, to *caller) error {
	switch {
	case to.sp > c.sp, c.isLeaf(to), t.interrupted, !c.sameMapping(c.sp, to.sp):
	case to.sp == c.sp:
		return fail(ErrBadFrame, "the frame at %v is its own caller, so the stack may be overwritten", c.sp)
	default:
		return fail(ErrBadFrame, "the caller's frame at %v would lie below this one, so the stack may be overwritten", to.sp)
	}
	return c.switchStack(to.plan.pc.Addr, to.sp)
}

// isLeaf reports whether the function has no frame, and its return address in a register.
func (c *Cursor) isLeaf(to *caller) bool {
	return to.sp == c.sp && to.plan.pc.Addr != c.pc.Addr && (!c.pc.Return || to.pcPlace.kind != inMemory)
}

func (c *Cursor) sameMapping(a, b arch.Addr) bool {
	if c.space.mapper == nil {
		return true
	}
	mapping, found := c.space.mapper.FindMapping(b)
	return !found || mapping.Start <= a && a < mapping.End
}

// switchStack counts an unusual step to a frame, and finds circles by Brent's method.
func (c *Cursor) switchStack(pc, sp arch.Addr) error {
	mark := sp ^ pc<<16
	if mark == c.landmark || c.switches == maxSwitches {
		return fail(ErrBadFrame, "the frames go in a circle through %v, so the stack may be overwritten", sp)
	}
	c.switches++
	if bits.OnesCount16(c.switches) == 1 {
		c.landmark = mark
	}
	return nil
}

func (c *Cursor) cfa(t *step) (arch.Addr, error) {
	if t.cfa.Kind == Is && t.cfa.base == spSlot {
		return c.sp.Add(t.cfa.Offset), nil
	}
	_, cfa, err := c.recover(&t.cfa, 0)
	return arch.Addr(cfa), err
}

// recover gives the place and the value that a rule names.
func (c *Cursor) recover(rule *slotRule, cfa arch.Addr) (found place, value uint64, err error) {
	if found, err = c.locate(rule, cfa); err == nil {
		value, err = c.load(found)
	}
	return found, value, err
}

// locate gives the place that a rule names.
func (c *Cursor) locate(rule *slotRule, cfa arch.Addr) (place, error) {
	kind, base := computed, uint64(cfa)
	if rule.Kind == At || rule.Kind == AtExpression {
		kind = inMemory
	}
	switch {
	case rule.Kind == AtExpression || rule.Kind == IsExpression:
		value, err := expr.Address(rule.Code, c.space.arch, new(*c), base)
		return place{kind, value}, err
	case rule.Kind != At && rule.Kind != Is:
		return place{}, fail(ErrBadInfo, "the unwind information has no rule for it")
	case rule.Base != CFA:
		// Hand-written code keeps values in registers that it knows its callees to keep.
		from, err := c.placeOf(rule.Base, rule.base, rule.Base != c.space.arch.Return)
		if err != nil || rule.Kind == Is && rule.Offset == 0 {
			return from, err
		}
		if base, err = c.load(from); err != nil {
			return place{}, err
		}
	}
	return place{kind, (base + uint64(rule.Offset)) & (1<<(8*c.space.arch.WordSize) - 1)}, nil
}
