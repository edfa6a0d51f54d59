package python

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/stack"
)

// wait is what a thread sleeps on. Its zero is nothing of Python's.
type wait struct {
	what string        // Such as "for the GIL".
	by   *stack.Thread // Without whose act it cannot end.
	lock arch.Addr     // A plain Lock.
}

// Waiting is for stack.Waiter.
func (p *Runtime) Waiting(t *stack.Thread) string {
	if t.Task != nil {
		awaited, _ := t.Task.Record.(awaiting)
		return string(awaited)
	}
	switch w := p.waitOf(t); {
	case w.what == "":
		return ""
	case w.lock != 0:
		return "waiting " + w.what + ", which records no owner" + p.otherWaiters(w.lock)
	default:
		return "waiting " + w.what
	}
}

// Blocked is for diagnose.Blocker.
func (p *Runtime) Blocked(t *stack.Thread) (by *stack.Thread, what string) {
	w := p.waitOf(t)
	return w.by, w.what
}

// otherWaiters names all that wait for a lock, if they are several.
func (p *Runtime) otherWaiters(lock arch.Addr) string {
	const named = 8
	ids := p.waiters.Get(func() map[arch.Addr][]int {
		all := map[arch.Addr][]int{}
		for _, t := range p.target.Threads {
			all[p.waitOf(t).lock] = append(all[p.waitOf(t).lock], t.ID)
		}
		return all
	})[lock]
	if len(ids) < 2 {
		return ""
	}
	var words []string
	for _, id := range slices.Sorted(slices.Values(ids))[:min(len(ids), named)] {
		words = append(words, strconv.Itoa(id))
	}
	if len(ids) > named {
		words = append(words, fmt.Sprintf("%d more", len(ids)-named))
	}
	return " (its waiters are threads " + target.And(words) + ")"
}

func (p *Runtime) waitOf(t *stack.Thread) wait {
	if p.interpreter() == nil {
		return wait{}
	}
	return p.waits.Get(t, func() (w wait) {
		futex, asleep := syscalls.InProgress(t.Registers, p.target.Memory).Futex()
		if !asleep {
			return w
		}
		c := p.census()
		for _, g := range c.gils {
			if g.waitStart <= futex.Word && futex.Word < g.waitEnd { // Its time limit only makes it ask again.
				if holder := c.byState[g.holder]; holder != nil && holder != t {
					return wait{what: fmt.Sprintf("for the GIL, held by thread %d", holder.ID), by: holder}
				}
				return wait{what: "for the GIL"}
			}
		}
		t.Visit()
		var frames []frame
		for _, r := range p.runsOf(t) {
			frames = append(frames, r.frames[:min(len(r.frames), framesSearched-len(frames))]...)
		}
		if len(frames) > 0 {
			w = p.waitIn(t, frames, futex.Word)
		}
		if futex.Timed {
			w.by = nil
		}
		return w
	})
}

// framesSearched is how many of a thread's frames may name what it waits for.
const framesSearched = 12

func (f frame) isIn(file string, functions ...string) bool {
	return f.code.library && path.Base(f.code.file) == file && (functions == nil || slices.Contains(functions, f.code.bareName))
}

func (p *Runtime) waitIn(t *stack.Thread, frames []frame, futex arch.Addr) wait {
	r, c := p.interpreter().reader(), p.census()
	lock := p.lockOf(t, frames[0], futex)
	// From 3.13, join waits for an event that has no object.
	joins := frames[0].isIn("threading.py", "_wait_for_tstate_lock") && lock.addr != 0 && lock.addr == r.local(frames[0], "lock") ||
		frames[0].isIn("threading.py", "join") && r.minor >= 13 && lock.addr == 0
	if other := c.byIdent[r.uint64At(r.follow(r.local(frames[0], "self"), "_ident"))]; joins && other != nil {
		return wait{what: fmt.Sprintf("for thread %d to end", other.ID), by: other}
	}
	switch {
	case lock.addr == 0:
		return wait{}
	case frames[0].isIn("threading.py", "wait") && lock.addr == r.local(frames[0], "waiter"):
		return wait{what: "on " + r.conditionName(frames)}
	case lock.kind() == kindLock:
		return wait{what: "for " + r.lockName("Lock", lock.addr, frames), lock: lock.addr}
	}
	name := r.lockName("RLock", lock.addr, frames)
	switch ident, count := r.ownerOf(r.At(lock.addr, "lock")); {
	case count == 0:
		return wait{what: "for " + name}
	case c.byIdent[ident] == nil:
		return wait{what: "for " + name + ", whose owner is no thread of Python's any more"}
	default:
		return wait{what: fmt.Sprintf("for %s, held by thread %d", name, c.byIdent[ident].ID), by: c.byIdent[ident]}
	}
}

// isParked reports whether a lock is a PyMutex, as a Lock is from some release of 3.13 on, and an RLock from 3.14.
// Before, it points to a semaphore.
func (r *reader) isParked(o object) bool {
	return r.minor >= 14 || r.minor == 13 && o.kind() == kindLock && o.class.basicSize == r.offset("lock", "lock")+word
}

// lockOf finds the Lock or RLock whose futex a thread sleeps on. Whatever points to it is in a local, a register or the native stack.
func (p *Runtime) lockOf(t *stack.Thread, innermost frame, futex arch.Addr) object {
	const nativeFrames = 4 << 10
	r, space := p.interpreter().reader(), p.target.Memory
	offset := r.offset("lock", "lock")
	isLock := func(o object) bool { return o.kind() == kindLock || o.kind() == kindRLock }
	// A thread that is parked sleeps on a semaphore of its own, which follows the address of the mutex.
	if o := r.peek(space.Field(futex, -1) - offset); isLock(o) && r.isParked(o) {
		return o
	}
	isIt := func(addr arch.Addr) bool { return space.Field(addr+offset, 0) == futex && isLock(r.peek(addr)) }
	if waiter := r.local(innermost, "waiter"); isIt(waiter) {
		return r.peek(waiter)
	}
	for _, register := range p.target.Arch.Registers {
		if held, known := t.Registers.Word(register.Number); known && isIt(arch.Addr(held)) {
			return r.peek(arch.Addr(held))
		}
	}
	for _, held := range p.stackWords(t, nativeFrames) {
		if isIt(held) {
			return r.peek(held)
		}
	}
	return object{}
}

// ownerOf reads an RLock. From 3.14 its count leaves out the first time.
func (r *reader) ownerOf(lock records.Record) (ident, count uint64) {
	ident, count = lock.Uint("owner"), lock.Uint("count")
	if r.minor >= 14 && ident != 0 {
		count++
	}
	return ident, count
}

func (r *reader) isLocked(o object) bool {
	lock := r.At(o.addr, "lock")
	if r.isParked(o) {
		return r.Uint(lock.Place("lock"), 1)&1 != 0
	}
	return int32(r.Uint(lock.Pointer("lock"), 4)) <= 0 // The value of its semaphore.
}

// local gives the object of a variable, or 0.
func (r *reader) local(f frame, name string) arch.Addr {
	parameters, locals := r.heap.reader().variables(f)
	for _, next := range append(parameters, locals...) {
		if next.Name == name {
			return next.Value.addr
		}
	}
	return 0
}

// conditionName names the Queue, Event or the like through which the program came to wait on a condition.
func (r *reader) conditionName(frames []frame) string {
	var outermost object
	for _, f := range frames {
		if !f.isIn("threading.py") && !f.isIn("queue.py") && !f.isIn("_base.py") || f.code.bareName == "run" {
			break
		}
		if self := r.peek(r.local(f, "self")); self.class != nil {
			outermost = self
		}
	}
	if outermost.class == nil {
		return "a Condition"
	}
	if name, _ := r.nameOf(outermost.addr, frames); name != "" {
		return "the " + outermost.class.name + " " + name
	}
	return fmt.Sprintf("the %s at %v", outermost.class.name, outermost.addr)
}

func (r *reader) lockName(noun string, addr arch.Addr, frames []frame) string {
	name, isGlobal := r.nameOf(addr, frames)
	if isGlobal {
		return "the " + noun + " " + name
	}
	return fmt.Sprintf("the %s %s", noun, strings.TrimSpace(name+" at "+addr.String())) // Other threads may give the name to another.
}

// nameOf finds what some frames call an object: the program's own before the library's, and a global, a local, then an attribute.
func (r *reader) nameOf(addr arch.Addr, frames []frame) (name string, isGlobal bool) {
	own := slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return f.code.library })
	for _, f := range append(own, frames...) {
		r := r.reader()
		if globals := r.peek(r.frameRecord(f.addr).Pointer("f_globals")); isDict(globals) {
			for key, held := range r.dict(globals).all(r) {
				if held == addr {
					return r.optionalName(key), true
				}
			}
		}
		parameters, locals := r.variables(f)
		locals = append(parameters, locals...)
		for _, local := range locals {
			if local.Value.addr == addr {
				return local.Name, false
			}
		}
		for _, local := range locals {
			if o := r.peek(local.Value.addr); o.class != nil && o.class.inPython() {
				for _, attribute := range r.heap.reader().attributes(o) {
					if attribute.Value.addr == addr {
						return local.Name + "." + attribute.Name, false
					}
				}
			}
		}
	}
	return "", false
}
