package unwind

import (
	"errors"
	"slices"

	"cairn/engine/arch"
)

// enoughCallers is how many credible callers in a row confirm a guessed frame. What returned calls leave behind is seldom as deep.
const enoughCallers = 32

// support is how well the callers of a guessed frame confirm it.
type support uint8

const (
	refuted   support = iota // The tables lead to what cannot be a caller.
	unrefuted                // They lead to code that has none.
	supported                // They lead to the outermost frame, or through enoughCallers.
)

// support walks on from a guessed frame by the tables alone, and also counts the credible callers.
func (c Cursor) support() (support, int) {
	for count := range enoughCallers {
		callee := c
		var err error
		switch {
		case c.plan.step != nil:
			err = c.apply(c.plan.step)
		case c.plan.context != notSignal:
			err = c.leaveSignalFrame()
		case c.space.isEntryPoint(c.pc):
			err = ErrOutermost
		default:
			return unrefuted, count
		}
		switch {
		case errors.Is(err, ErrOutermost), err != nil && c.space.isEntryPoint(c.pc):
			return supported, count
		case errors.Is(err, ErrLost), errors.Is(err, ErrMemory):
			return unrefuted, count
		case err != nil || c.pc.Return && !callee.mayBeCalledFrom(c.plan):
			return refuted, count
		}
	}
	return supported, enoughCallers
}

// mayBeCalledFrom is judge for a frame whose code is at hand, to which a call that went into missing code does not lead.
func (c *Cursor) mayBeCalledFrom(from *plan) bool {
	code := c.space.code()
	destination := code.Destination(from.pc.Addr)
	return c.plan.context != notSignal || (destination == 0 || code.Readable(destination)) && c.judge(c.plan.guesses(), from).possible
}

func (c *Cursor) lacksVectorLength() bool {
	_, err := c.Register(arch.VG)
	return err != nil && slices.Contains(c.space.arch.Sets, arch.SetSVE)
}

// guessVectorLength steps over a frame that holds SVE vectors by the length that gives the most credible callers,
// and reports whether any does.
func (c *Cursor) guessVectorLength() bool {
	const shortest, longest = 2, 32
	vg, step := c.space.slots.of(arch.VG), *c.plan.step
	step.method = ByScan
	var best Cursor
	most := -1
	for length := uint64(shortest); length <= longest; length *= 2 {
		trial := *c
		trial.put(vg, place{computed, length})
		if trial.apply(&step) != nil || !c.mayBeCalledFrom(trial.plan) {
			continue
		}
		support, count := trial.support()
		if score := int(support)*(enoughCallers+1) + count; score > most {
			best, most = trial, score
		}
	}
	if most >= 0 {
		best.put(vg, place{}) // No value may rest on the guess.
		*c = best
	}
	return most >= 0
}
