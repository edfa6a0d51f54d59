package unwind

import "cmp"

// guess finds a step for a frame that has no unwind information.
func (c *Cursor) guess() (*step, error) {
	if !c.plan.code {
		t := c.space.compile(EntryState(c.space.arch), ByCodeAnalysis)
		return t, c.try(t, new(caller))
	}
	if c.isEntryPoint() {
		return nil, ErrOutermost
	}
	return nil, cmp.Or(c.plan.missing, fail(ErrNoInfo, "no unwind information covers %v", c.pc.Addr))
}
