package unwind

import (
	"errors"

	"cairn/engine/arch"
)

// enoughCallers is how many credible callers in a row confirm a guessed frame.
const enoughCallers = 8

// credibleCallers counts the steps from a guessed frame that lead behind a call which can have come here, up to enoughCallers.
// A stack that ends well has enough.
func (c Cursor) credibleCallers() int {
	for count := range enoughCallers {
		if c.plan.step == nil && c.plan.context == notSignal && !c.space.isEntryPoint(c.pc) {
			return count // To go on would be to confirm one guess by another.
		}
		callee := c
		var err error
		if c.plan.step != nil {
			err = c.apply(c.plan.step)
		} else {
			err = c.Step()
		}
		switch {
		case errors.Is(err, ErrOutermost):
			return enoughCallers
		case err != nil || c.pc.Return && !callee.judge(callee.plan.guesses(), c.plan).possible:
			return count
		}
	}
	return enoughCallers
}

func (c *Cursor) lacksVectorLength() bool {
	_, err := c.Register(arch.VG)
	return c.space.arch == arch.ARM64 && err != nil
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
		if trial.apply(&step) != nil || !c.judge(c.plan.guesses(), trial.plan).possible {
			continue
		}
		if count := trial.credibleCallers(); count > most {
			best, most = trial, count
		}
	}
	if most >= 0 {
		best.put(vg, place{}) // No value may rest on the guess.
		*c = best
	}
	return most >= 0
}
