package python

import (
	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

func (r *reader) isCollecting(interpreter arch.Addr) bool {
	return r.At(r.At(interpreter, "PyInterpreterState").Place("gc"), "_gc_runtime_state").Int("collecting") == 1
}

// collector finds the thread that is collecting an interpreter's garbage, or gives nil. Python records only that one is.
func (p *Runtime) collector(c *census, interpreter arch.Addr) *stack.Thread {
	r := p.interpreter().reader()
	if !r.isCollecting(interpreter) {
		return nil
	}
	record := r.At(interpreter, "PyInterpreterState")
	states := r.list(r.firstState(record))
	if len(states) == 1 {
		return c.byState[states[0].Addr]
	}
	if r.freeThreaded { // It stops all the others, except while finalizers run.
		const attached, suspended = 1, 2
		byState := map[uint64][]arch.Addr{}
		for _, state := range states {
			byState[state.Uint("state")] = append(byState[state.Uint("state")], state.Addr)
		}
		if len(byState[attached]) == 1 && len(byState[suspended]) == len(states)-1 {
			return c.byState[byState[attached][0]]
		}
		return nil
	}
	// A finalizer can let go of the GIL, but then the garbage is in lists on the collector's stack. So can a callback, and then it is not.
	for _, state := range states {
		if t := c.byState[state.Addr]; t != nil && p.holdsGarbage(t) {
			return t
		}
	}
	if callbacks := r.peek(r.follow(r.imported(record, "gc"), "callbacks")); callbacks.kind() == kindList && r.size(callbacks) > 0 {
		return nil
	}
	return c.byState[r.gilOf(interpreter).holder]
}

// holdsGarbage looks on a thread's stack for the head of a ring of PyGC_Head, each of which precedes an object.
func (p *Runtime) holdsGarbage(t *stack.Thread) bool {
	const flags = 3
	space, r := p.target.Memory, p.interpreter().reader()
	for at, first := range p.stackWords(t, maxStackScan) {
		first &^= flags
		if first != at && space.Field(first, 1)&^flags == at && r.peek(first+2*word).class != nil {
			return true
		}
	}
	return false
}
