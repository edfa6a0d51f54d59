// Package coroutine lists suspended C++20 coroutines, linked through their continuations.
//
// No runtime keeps a list of them. gcc and clang both begin a coroutine's frame with the addresses of the functions
// that resume and destroy it, so a frame is known by those two words, and is described by the first function's debug information.
package coroutine

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
)

// Runtime is the coroutines that may be in one target.
type Runtime struct{ *stack.Target }

// Open reads nothing yet.
func Open(t *stack.Target) stack.Runtime { return Runtime{t} }

// Problems has none: Tasks says what its list lacks.
func (Runtime) Problems() []string { return nil }

// frame is one call of a coroutine.
type frame struct {
	*function
	addr    arch.Addr
	point   *point
	host    *stack.Thread // The thread whose stack has it. Its recorded point is then out of date.
	mayRun  bool          // It is one of several calls, of which some thread is running one.
	caller  *frame        // The one that is resumed when it ends.
	awaited bool          // It is the caller of one that is suspended.
	callee  *frame        // One that it awaits, which is on a thread.
}

// Tasks gives a task for each chain of coroutines.
func (r Runtime) Tasks() (tasks []*stack.Thread, err error) {
	functions := r.functions()
	if len(functions) == 0 {
		return nil, nil
	}
	frames, err := r.find(functions)
	if len(frames) == 0 {
		return nil, err
	}
	r.markRunning(frames)
	all := slices.SortedFunc(maps.Values(frames), func(a, b *frame) int { return cmp.Compare(a.addr, b.addr) })
	r.link(all, frames)
	listed := map[*frame]bool{}
	for _, inCycle := range []bool{false, true} { // A cycle has no innermost frame.
		for _, f := range all {
			if f.host == nil && !listed[f] && f.awaited == inCycle {
				tasks = append(tasks, r.newTask(len(tasks)+1, f, listed))
			}
		}
	}
	return tasks, err
}

func (r Runtime) newTask(id int, innermost *frame, listed map[*frame]bool) *stack.Thread {
	var chain []*frame
	inChain := map[*frame]bool{}
	for f := innermost; f != nil && f.host == nil && !inChain[f]; f = f.caller {
		chain, inChain[f], listed[f] = append(chain, f), true, true
	}
	frames := func() (logical []stack.Logical) {
		for _, f := range chain {
			logical = append(logical, stack.Logical{Site: f.point.Site, Scope: r.scopeOf(f)})
		}
		return logical
	}
	state := "suspended"
	if innermost.point.initial {
		state = "not started"
	}
	if innermost.mayRun {
		state += " or running"
	}
	return r.NewTask(id, "", state, stack.Task{Runtime: "coroutine", Noun: "coroutine", Frames: frames, Record: innermost})
}

// Waiting says what the innermost coroutine of a task awaits, where that is known.
func (Runtime) Waiting(t *stack.Thread) string {
	if t.Task == nil {
		return ""
	}
	switch f, isOurs := t.Task.Record.(*frame); {
	case !isOurs || f.point.initial:
	case f.callee != nil:
		return fmt.Sprintf("waiting for %s, which thread %d is running", f.callee.name, f.callee.host.ID)
	case f.point.yields:
		return "waiting to be asked for its next value"
	case f.point.awaiter != nil && !f.point.Library:
		return "waiting on " + names.Generic(f.point.awaiter.Type.Name())
	}
	return ""
}

// The ends of the symbols of the functions that gcc and clang split a coroutine into.
const (
	gccResume   = ".actor"
	clangResume = ".resume"
	destroy     = ".destroy"
	cleanup     = ".cleanup" // clang's destroy for a frame that lies within its caller's.
)

// functions lists the program's coroutines, by the addresses at which they are resumed.
func (r Runtime) functions() map[arch.Addr]*function {
	found := map[arch.Addr]*function{}
	for _, m := range r.Modules.All() {
		if !r.mayHaveCoroutines(m) {
			continue
		}
		for _, table := range m.SymbolTables() {
			for symbol := range table.Suffixed(gccResume, clangResume) {
				if addr := m.Bias.ToProcess(symbol.Addr); symbol.Type == elf.STT_FUNC {
					found[addr] = &function{Target: r.Target, module: m, resume: addr, symbol: symbol.Name}
				}
			}
		}
	}
	return found
}

// mayHaveCoroutines spares a search of their symbols to modules that are no C++, or have no debug information at hand.
func (r Runtime) mayHaveCoroutines(m *module.Module) bool {
	if plumbing.IsLibrary(m) || slices.Contains(m.NoteOwners, "Go") || m.Binary() == nil {
		return false
	}
	if m == r.Modules.Main() {
		static := m.Binary().Segment(elf.PT_INTERP) == nil
		return static || m.Binary().Mentions("_Z") || m.Binary().Section(".gcc_except_table") != nil
	}
	return m.Binary().HasDWARF() && m.Binary().Mentions("_Z")
}

// isDestroyedBy reports whether the second word of a frame is what a compiler would have put there.
func (f *function) isDestroyedBy(addr arch.Addr) bool {
	return f.destroyers.Get(addr, func() bool {
		symbol, offset, _ := f.Program.SymbolAt(addr)
		return offset == 0 && (strings.Contains(symbol, destroy) || strings.Contains(symbol, cleanup))
	})
}
