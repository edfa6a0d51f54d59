package diagnose

import (
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

const acquireGuard = "__cxa_guard_acquire"

// mayBeGuard reports whether a sleep has the form of libstdc++'s on a guard that is pending and awaited, or is on a condition of libc++'s own.
func (c *Case) mayBeGuard(f syscalls.Futex) bool {
	if home := c.Modules.At(f.Word); home != nil && strings.HasPrefix(home.Name, "libc++") {
		return true
	}
	return !f.Bitset && (f.Expected == 0x00010100 || f.Expected == 0x01000100)
}

// initialiserWait recognises a wait for pthread_once or for a static's initialiser, and finds the thread that is running that.
func (c *Case) initialiserWait(w wait) (wait, bool) {
	if acquire, found := within(w.Thread, w.start, acquireGuard); found && acquire+1 < w.Len() && c.mayBeGuard(w.futex) {
		guard, known := w.Frame(acquire).Argument(0)
		if !w.futex.Bitset {
			guard, known = uint64(w.futex.Word), true
		}
		if !known {
			return w, false
		}
		w.Wait = glibc.Wait{Object: glibc.Guard, Addr: arch.Addr(guard)}
		w.holder = c.soleHolder(w.Addr, func() []holding { return c.initialising(w.Frame(acquire+1), w.Addr) })
		return w, true
	}
	// Without its debug information, the library's function for this has no name. It is known by its argument.
	if w.Object != glibc.Once && (w.Object != glibc.Unknown || !glibc.MayBeOnce(w.futex)) || w.Len() == 0 {
		return w, false
	}
	waiter := w.Frame(w.start).Host()
	if !waiter.Library || waiter.Function == "syscall" {
		return w, false
	}
	holder := c.soleHolder(w.futex.Word, func() (running []holding) {
		for frame := range c.callers() {
			if frame.SharesCode(waiter) && frame.Kind == stack.Normal {
				if control, known := frame.Argument(0); known && arch.Addr(control) == w.futex.Word && frame.PC != waiter.PC {
					running = append(running, holding{Thread: frame.Stack.Thread, frame: frame.Index - 1, proof: "is running it"})
				}
			}
		}
		return running
	})
	if holder.Thread != nil {
		w.Wait, w.holder = glibc.Wait{Object: glibc.Once, Addr: w.futex.Word}, holder
	}
	return w, holder.Thread != nil
}

// callers yields the frames of all threads that are in a call.
func (c *Case) callers() iter.Seq[stack.Frame] {
	return func(yield func(stack.Frame) bool) {
		for _, t := range c.Threads {
			for i := 1; i < t.Len(); i++ {
				if t.Stack().Place(i).PC.Return && !yield(t.Frame(i)) {
					return
				}
			}
		}
	}
}

// soleHolder gives the holder of a lock, if all that a search finds are in one thread.
func (c *Case) soleHolder(lock arch.Addr, search func() []holding) holding {
	found := c.holders.Get(lock, search)
	if found == nil || slices.ContainsFunc(found, func(h holding) bool { return h.Thread != found[0].Thread }) {
		return holding{}
	}
	return found[0]
}

// initialising lists the frames that may be running the initialiser for which another waits. libc++ records the thread.
// Otherwise it must be one of those in the same function that are not waiting themselves.
func (c *Case) initialising(waiter stack.Frame, guard arch.Addr) (running []holding) {
	id, _ := c.Memory.Uint(guard+4, 4)
	recorded := c.threadTable().byID()[int(id)]
	symbol, _, _ := c.Program.SymbolAt(guard)
	// Without debug information, the function may have been inlined into others.
	isWhole := waiter.File != "" || waiter.Function != "" && strings.Contains(names.Demangle(symbol), waiter.Function)
	for _, t := range c.Threads {
		isWhole = isWhole && t.Stack().StoppedEarly == ""
		for i := range t.Len() {
			p := t.Stack().Place(i)
			if p.Function != waiter.Function || p.File != waiter.File || recorded != nil && recorded != t {
				continue
			}
			if i == 0 || !strings.Contains(t.Stack().Place(i-1).Function, acquireGuard) || t.Stack().Place(i).Line != waiter.Line {
				running = append(running, holding{Thread: t, frame: i, proof: "is running it"})
			}
		}
	}
	switch {
	case recorded != nil && (running == nil || !isWhole):
		return []holding{{Thread: recorded}}
	case !isWhole:
		return nil
	}
	return running
}

// guardedName names the static that has a guard with a symbol.
func guardedName(symbol string) string {
	if name, found := strings.CutPrefix(names.Demangle(symbol), "guard variable for "); found {
		return name
	}
	return "a static"
}
