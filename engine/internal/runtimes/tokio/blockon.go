package tokio

import (
	"fmt"
	"iter"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/value"
)

// addBlockedOn adds the future that a thread has given to block_on, as #[tokio::main] does with main's body. No list has it.
func (l *lister) addBlockedOn(thread *stack.Thread) {
	for index, future := range l.futuresOn(thread) {
		w := l.walkFrom(future)
		l.sets = append(l.sets, w.sets...)
		// The callers hold copies from before it was moved, which have not begun.
		if c := w.chain; len(c.frames) > 0 && c.frames[0].started {
			if !isPolling(thread, index, c) {
				l.add(&entry{name: "block_on", state: suspended, note: fmt.Sprintf("thread %d is blocked on it", thread.ID), chain: c}, w)
			}
			return
		}
	}
}

// futuresOn yields what may be that future, with its frame: first as the debug information has it, then as the code does.
func (r *Runtime) futuresOn(thread *stack.Thread) iter.Seq2[int, value.Value] {
	return func(yield func(int, value.Value) bool) {
		var frames []int
		var async *dwarf.Type
		for i := range min(thread.Len(), stack.MaxHandlerFrames) {
			if name := thread.Stack().Place(i).Function; !isTokio(name) || !strings.Contains(name, "::block_on") {
				continue
			}
			frames = append(frames, i)
			for name, future := range thread.Frame(i).Objects() {
				if name != "f" && name != "future" {
					continue
				}
				if !yield(i, future) {
					return
				}
				if async == nil && r.futureOf(future.Type).mayAwait() && !isNamed(future.Type, "Pin") {
					async = future.Type
				}
			}
		}
		for i := 0; i < len(frames) && async != nil; i++ {
			if addr := r.pinnedIn(thread.Frame(frames[i]), r.futureOf(async)); addr != 0 && !yield(frames[i], r.Values().At(addr, async)) {
				return
			}
		}
	}
}

// pinnedIn finds a future in the frame of the function that polls it. Optimised code gives it no location, but passes its address
// to be polled and to be dropped, or records the number of an await in it. It gives 0 unless most of those agree.
func (r *Runtime) pinnedIn(f stack.Frame, t *futureType) arch.Addr {
	code, host := effect.Code{Arch: r.Arch, Memory: r.Memory}, r.Program.CodeAt(f.PC.Within())
	tag, variants := t.Variants()
	if !code.Analysable() || len(r.Arch.Arguments) == 0 || host.Function.Function == nil {
		return 0
	}
	votes, cast := map[int64]int{}, 0
	for _, part := range host.Ranges {
		start := host.Module.Bias.ToProcess(part.Low)
		text, _ := r.Memory.Bytes(start, uint64(part.High-part.Low))
		known := effect.Sums{}
		for addr, in := range code.Sweep(start, text) {
			if first, isKnown := known.Of(r.Arch.Arguments[0]); in.Flow == effect.Call && isKnown && first.Base == r.Arch.SP {
				if callee := r.Program.CodeAt(code.Destination(addr + arch.Addr(in.Size))); t.isPassedTo(callee) {
					votes[first.Offset]++
					cast++
				}
			}
			for _, e := range in.Effects {
				known[r.Arch.SP] = effect.Sum{Base: r.Arch.SP} // It stays where it is throughout the body.
				state, isConstant := known.Constant(e.Reg)
				base, inFrame := known.Of(e.Base)
				if e.Operation == effect.Store && e.Size == 1 && isConstant && inFrame && base.Base == r.Arch.SP && tag != nil && state < uint64(len(variants)) {
					at := r.Program.CodeAt(addr)
					if strings.HasPrefix(variants[state].Type.Entry.Name(), "Suspend") && t.isPolledBy(at) &&
						at.Line().Number == variants[state].Declared().Number {
						votes[base.Offset+e.Offset-int64(tag.Offset)]++
						cast++
					}
				}
				known.Apply(e)
			}
		}
	}
	for offset, count := range votes {
		if addr := f.SP.Add(offset); 2*count > cast && offset >= 0 && addr+arch.Addr(t.Size()) <= f.CFA {
			return addr
		}
	}
	return 0
}

// poller is the name that an async function has on a thread's stack.
func (f *futureType) poller() string { return strings.Replace(f.Function, "_env#", "#", 1) }

func (f *futureType) isPoller(function dwarf.Entry) bool {
	return names.Generic(function.QualifiedName()) == f.poller()
}

func (f *futureType) isPassedTo(callee *program.Code) bool {
	if len(callee.Scopes) == 0 {
		return false
	}
	function := callee.Scopes[0].Entry
	drops := strings.HasPrefix(function.Name(), "drop_") && strings.HasSuffix(function.Name(), "<"+f.QualifiedName()+">")
	return drops || f.isPoller(function)
}

func (f *futureType) isPolledBy(code *program.Code) bool {
	return len(code.Scopes) > 0 && f.isPoller(code.Scopes[len(code.Scopes)-1].Entry)
}

// isPolling reports whether a thread is in one of a chain's own functions, whose recorded state is then out of date.
func isPolling(thread *stack.Thread, end int, c *chain) bool {
	for _, f := range c.frames {
		for i := range end {
			if !f.Library && strings.HasPrefix(names.Generic(thread.Stack().Place(i).Function), f.poller) {
				return true
			}
		}
	}
	return false
}
