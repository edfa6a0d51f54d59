package dataflow

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

// unbound is where a call leads whose stub has yet to find its function. It has never been made.
const unbound = ^arch.Addr(0)

// callee gives the function to which a call or a jump always goes, or 0.
func (f *Function) callee(in *instruction) arch.Addr {
	if in.target != 0 {
		return f.Bound(in.target)
	}
	if e := f.effectsOf(in); len(e) == 2 && e[0].Operation == effect.Load && e[0].Base == effect.Zero && f.IsConstant(arch.Addr(e[0].Offset)) {
		bound, _ := f.Memory.Pointer(arch.Addr(e[0].Offset))
		return bound
	}
	return 0
}

// Bound follows a stub of the procedure linkage table to its function. It leaves any other address as it is.
func (a *Analyser) Bound(addr arch.Addr) arch.Addr {
	return a.bound.Get(addr, func() arch.Addr {
		slot := a.decoder().Slot(addr)
		if slot == 0 {
			return addr
		}
		if procedure, _ := a.Procedure(addr); procedure.Start == addr && !a.IsConstant(slot) && procedure.End-addr < minStubs {
			return addr // A function may also be a lone jump through a variable.
		}
		bound, err := a.Memory.Pointer(slot)
		if err != nil {
			return addr
		}
		if a.Memory.RegionAt(bound) == a.Memory.RegionAt(addr) && a.callsResolver(bound) {
			return unbound
		}
		return bound
	})
}

// minStubs is the size of the smallest table of stubs.
const minStubs = 16

// callsResolver recognises the code to which a stub leads at first: it pushes something, and soon jumps through a word of the table.
func (a *Analyser) callsResolver(addr arch.Addr) bool {
	const longest = 8
	pushed := false
	for range longest {
		in := a.decoder().Decode(addr)
		pushed = pushed || slices.ContainsFunc(in.Effects, func(e effect.Effect) bool { return e.Operation == effect.Store })
		switch {
		case in.Flow == effect.Onward:
			addr += arch.Addr(in.Size)
		case in.Flow == effect.Jump && in.Target != 0:
			addr = in.Target
		default:
			return in.Flow == effect.Jump && pushed
		}
	}
	return false
}

// mayReturn is false for a function that has no way out but exceptions and the end of the process.
func (a *Analyser) mayReturn(addr arch.Addr) bool {
	if addr == 0 || addr == unbound {
		return addr == 0
	}
	return a.returns.Get(addr, func() bool {
		procedure, _ := a.Procedure(addr)
		code, err := a.Memory.Bytes(addr, uint64(min(procedure.End-addr, MaxSize)))
		if procedure.Start != addr || err != nil || len(code) == MaxSize {
			return true
		}
		last := effect.Onward
		for _, in := range a.decoder().Sweep(addr, code) {
			leaves := (in.Flow == effect.Jump || in.Flow == effect.Branch) && !procedure.contains(in.Target)
			if leaves || in.Flow == effect.Returns || in.Flow == effect.Unusable {
				return !a.IsNamed(addr, "_Unwind_Resume")
			}
			if !in.Padding {
				last = in.Flow
			}
		}
		return last == effect.Onward || last == effect.Branch // It runs on into other code.
	})
}

// returnsTwice reports whether the function calls setjmp or its like. Its slots may then hold what was stored later.
func (f *Function) returnsTwice() bool {
	for i := range f.code {
		if f.code[i].flow != effect.Call {
			continue
		}
		callee := f.callee(&f.code[i])
		if f.twice.Get(callee, func() bool {
			return f.IsNamed(callee, "setjmp", "_setjmp", "__sigsetjmp", "sigsetjmp", "getcontext", "vfork")
		}) {
			return true
		}
	}
	return false
}

// MayReenter reports whether jumps might lead from the function back to its entry, by way of other functions.
func (f *Function) MayReenter() bool {
	return f.reenters.Get(func() bool {
		const maxFunctions = 64
		entry := f.Entry()
		for queue, i := []*Function{f}, 0; i < len(queue); i++ {
			if queue[i].leavesBlindly || i == maxFunctions {
				return true
			}
			for _, exit := range queue[i].exits {
				if exit = f.Bound(exit); exit == entry {
					return true
				} else if exit == unbound {
					continue
				}
				next, err := f.Function(exit)
				if err != nil {
					return true
				}
				if !slices.Contains(queue, next) {
					queue = append(queue, next)
				}
			}
		}
		return false
	})
}
