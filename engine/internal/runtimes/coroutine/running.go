package coroutine

import (
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
)

// markRunning finds the frames that are on threads' stacks. Where a thread has lost track of which call it is in,
// that is the function's only one, or else all of them are in doubt.
func (r Runtime) markRunning(frames map[arch.Addr]*frame) {
	calls := map[string][]*frame{}
	for _, f := range frames {
		calls[f.name] = append(calls[f.name], f)
	}
	for _, t := range r.Threads {
		for i := range min(t.Len(), 1<<16) {
			place := t.Stack().Place(i)
			all := calls[place.Function]
			if all == nil || place.Kind == stack.TailCall {
				continue
			}
			if f := r.runningIn(t.Frame(i), frames); f != nil {
				f.host = t
			} else if r.isResumed(place) {
				idle := slices.DeleteFunc(slices.Clone(all), func(f *frame) bool { return f.host != nil })
				for _, f := range idle {
					f.mayRun = true
				}
				if len(idle) == 1 {
					idle[0].host = t
				}
			}
		}
	}
}

// isResumed tells a coroutine's body from the function of its name that makes the frame.
func (r Runtime) isResumed(place *stack.Place) bool {
	symbol, _, _ := r.Program.SymbolAt(place.PC.Within())
	if place.Kind == stack.Inlined {
		symbol = ""
		for _, scope := range r.Program.CodeAt(place.PC.Within()).Scopes {
			if scope.Name() == names.Own(place.Function) {
				symbol = scope.LinkageName()
			}
		}
	}
	return strings.Contains(symbol, gccResume) || strings.Contains(symbol, clangResume)
}

// runningIn tells which call of a coroutine a native frame is running. Where the debug information has lost its address,
// the code mostly still has it in a register or on the stack.
func (r Runtime) runningIn(native stack.Frame, frames map[arch.Addr]*frame) *frame {
	var candidates []uint64
	for name, v := range native.Objects() {
		if name == "frame_ptr" || name == "_Coro_frameptr" {
			pointer, _ := v.Uint()
			candidates = append(candidates, pointer)
		} else if addr, inMemory := v.Address(); name == "__coro_frame" && inMemory {
			candidates = append(candidates, uint64(addr), uint64(r.Memory.Field(addr, 0))) // clang 14 locates the pointer instead.
		}
	}
	if passed, known := native.Argument(0); known && native.Kind != stack.Inlined {
		candidates = append(candidates, passed)
	}
	for _, register := range r.Arch.Registers {
		if word, err := native.Register(register.Number); err == nil {
			candidates = append(candidates, word)
		}
	}
	for at := native.SP; at < min(native.CFA, native.SP+1<<16); at += arch.Addr(r.Arch.WordSize) {
		candidates = append(candidates, uint64(r.Memory.Field(at, 0)))
	}
	for _, candidate := range candidates {
		if f := frames[arch.Addr(candidate)]; f != nil && f.name == native.Function && (f.host == nil || !r.isResumed(native.Place)) {
			return f
		}
	}
	return nil
}
