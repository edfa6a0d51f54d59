package diagnose

import (
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/value"
)

// rustSleeps are the ways in which Rust's standard library sleeps, by a part of a function's name. The first that fits is meant.
var rustSleeps = []struct {
	function string
	words
	object glibc.Object
	offset arch.Addr // Of the futex in its lock.
}{
	{"lock_contended", words{noun: "Mutex"}, glibc.Lock, 0},
	{"read_contended", words{noun: "RwLock"}, glibc.Lock, 0},
	{"write_contended", words{noun: "RwLock"}, glibc.Lock, 4},
	{"barrier::Barrier", words{phrase: "at a Barrier"}, glibc.Barrier, 0},
	{"Condvar", words{phrase: "on a Condvar"}, glibc.Condition, 0},
	{"std::sync::mp", words{phrase: "on a channel"}, glibc.Unknown, 0},
	{"once::futex::Once", words{phrase: "for a Once"}, glibc.Unknown, 0},
	{"thread_parking", words{phrase: "to be unparked"}, glibc.Unknown, 0},
	{"std::thread::park", words{phrase: "to be unparked"}, glibc.Unknown, 0},
}

// mayBeRustLock reports whether a sleep has the form of that on a Mutex or an RwLock, which is made through syscall().
func (c *Case) mayBeRustLock(w wait) bool {
	const contended, readersWaiting, writersWaiting = 2, 1 << 30, 1 << 31
	f := w.futex
	if !f.Bitset || f.Shared {
		return false
	}
	pc, _ := w.Registers.Word(c.Arch.PC)
	if w.start > 0 {
		pc = uint64(w.Frame(w.start).PC.Addr)
	}
	if symbol, _, _ := c.Program.SymbolAt(arch.Addr(pc)); symbol != "syscall" {
		return false
	}
	state, _ := c.Memory.Uint(f.Word-4, 4)
	return f.Expected == contended || f.Expected&readersWaiting != 0 && f.Expected != 1<<32-1 || state&writersWaiting != 0
}

func (c *Case) rustWait(w wait, functions []string) (wait, bool) {
	if !w.futex.Bitset || len(functions) == 0 || functions[0] != "syscall" {
		return w, false
	}
	for _, sleep := range rustSleeps {
		if !slices.ContainsFunc(functions, func(name string) bool {
			return strings.Contains(name, sleep.function) && strings.Contains(name, "std::")
		}) {
			continue
		}
		w.Wait, w.words = glibc.Wait{Object: sleep.object}, sleep.words
		if sleep.object == glibc.Lock {
			w.Addr = w.futex.Word - sleep.offset
			w.holder = c.guardOf(w)
		}
		return w, true
	}
	return w, false
}

// guardOf finds a frame in which a guard of a lock is live. Of an RwLock's readers, it prefers one that is waiting.
func (c *Case) guardOf(w wait) holding {
	search := func() (found []holding) {
		for _, t := range c.Threads {
			for i := 0; i < t.Len(); i++ {
				if frame := t.Frame(i); !frame.Library && strings.HasSuffix(frame.File, ".rs") {
					found, i = append(found, liveGuards(frame, w.Addr)...), frame.Host().Index
				}
			}
		}
		return found
	}
	if w.words.noun == "Mutex" {
		return c.soleHolder(w.Addr, search)
	}
	var best holding
	for _, h := range c.holders.Get(w.Addr, search) {
		if _, asleep := c.sleepOf(h.Thread); best.Thread == nil || asleep {
			best = h
		}
	}
	return best
}

var guardTypes = []string{"::MutexGuard", "::RwLockWriteGuard", "::RwLockReadGuard"}

// liveGuards finds the guards of a lock among the variables of a frame and of those that it is inlined into.
// A guard that was dropped or moved is still in scope, with its old bytes, so the code has to show that it was not.
func liveGuards(frame stack.Frame, lock arch.Addr) (found []holding) {
	for name, v := range frame.Objects() {
		kind := v.Type.Plain().QualifiedName()
		isGuard := func(suffix string) bool { return strings.HasSuffix(names.Template(kind), suffix) }
		if !strings.HasPrefix(kind, "std::") || !slices.ContainsFunc(guardTypes, isGuard) || guarded(v) != lock {
			continue
		}
		if owns, proved := frame.Owns(v.Type.Plain()); proved {
			found = append(found, holding{frame.Stack.Thread, frame.Index, "holds the guard " + name, false})
		} else if owns {
			found = append(found, holding{frame.Stack.Thread, frame.Index, "probably holds the guard " + name, true})
		}
	}
	return found
}

// guarded gives the address of the system's lock within the one that a guard is of, or 0.
func guarded(guard value.Value) arch.Addr {
	inner := guard.Member("lock").Deref().Member("inner")
	if guard.Has("inner_lock") {
		inner = guard.Member("inner_lock").Deref()
	}
	addr, _ := inner.Address()
	return addr
}
