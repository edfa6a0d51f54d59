package diagnose

import (
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// ForeignOwner gives the thread of another process that holds the shared lock for which t waits, or 0, and the lock's name.
// The ID is the one that the thread has in its own PID namespace.
func (c *Case) ForeignOwner(t *stack.Thread) (owner int, lock string) {
	w, asleep := c.sleepOf(t)
	if !asleep || !w.futex.Shared {
		return 0, ""
	}
	w = c.confirmed(w)
	if w.Owner == 0 || w.Object == glibc.Join || w.holder.Thread != nil {
		return 0, ""
	}
	return w.Owner, c.lockName(w)
}
