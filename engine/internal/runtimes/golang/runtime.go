// Package golang reads Go programs. Goroutines, frames and lines come from the runtime's own tables, which stripping leaves,
// and this package leads Cairn's unwinder across the runtime's switches of stack. Delve supplies values, where there is DWARF.
package golang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// name is what its tasks give as their runtime.
const name = "go"

// Runtime is the Go runtime that a target may have. Delve is loaded when a value is first asked for.
type Runtime struct {
	target  *stack.Target
	home    lazy.Value[*module.Module]
	tables  lazy.Map[*module.Module, *Table]
	listed  lazy.Value[*roster]
	locks   lazy.Value[*locks]
	loaded  lazy.Value[loaded]
	copies  copies
	refusal atomic.Pointer[error] // Why Delve could not be loaded, once it has been tried.
}

type loaded struct {
	program *Program
	err     error
}

// Open is for runtimes.Plugin.
func Open(t *stack.Target) stack.Runtime { return &Runtime{target: t} }

// module gives the one that holds the runtime, or nil.
func (r *Runtime) module() *module.Module {
	return r.home.Get(func() *module.Module {
		all := r.target.Modules.All()
		if i := slices.IndexFunc(all, hasGoNote); i >= 0 {
			return all[i]
		}
		if main := r.target.Modules.Main(); main != nil && main.Binary() != nil && lineTable(main.Binary()) != nil {
			return main
		}
		return nil
	})
}

func hasGoNote(m *module.Module) bool { return slices.Contains(m.NoteOwners, "Go") }

// lineTable gives the table that every Go program keeps for its own tracebacks, or nil.
func lineTable(file *objfile.File) *objfile.Section {
	return cmp.Or(file.Section(".gopclntab"), file.Section(".data.rel.ro.gopclntab"))
}

// program is for a target that has the module.
func (r *Runtime) program() (*Program, error) {
	l := r.loaded.Get(func() (l loaded) {
		defer r.target.Program.Busy("Reading the Go program " + r.module().Name)()
		l.program, l.err = Load(r.target.Process, r.target.Memory, r.module())
		if l.err != nil {
			r.refusal.Store(&l.err)
		}
		return l
	})
	return l.program, l.err
}

// tableOf gives a module's table, or nil.
func (r *Runtime) tableOf(m *module.Module) *Table {
	if r.module() == nil || m == nil || m != r.module() && !hasGoNote(m) {
		return nil
	}
	m.Need()
	return r.tables.Get(m, func() *Table { return readTable(m.Binary(), m.Bias) })
}

// Problems is for stack.Runtime. Those of the goroutines come with them.
func (r *Runtime) Problems() []string {
	if r.module() == nil || r.roster().scheduler == nil {
		return nil
	}
	err := checkHasDWARF(r.module())
	if refusal := r.refusal.Load(); refusal != nil {
		err = *refusal
	}
	if err == nil {
		return nil
	}
	return []string{fmt.Sprintf("Go values are missing: %v.", err)}
}

// Procedure is for stack.Claimer.
func (r *Runtime) Procedure(addr arch.Addr) *unwind.Procedure {
	return r.tableOf(r.target.Modules.At(addr)).Procedure(addr)
}

// Places is for stack.Claimer.
func (r *Runtime) Places(pc arch.PC, kind stack.Kind) (places []*stack.Place) {
	m := r.target.Modules.At(pc.Within())
	if r.module() == nil || m == nil {
		return nil
	}
	table := r.tableOf(m)
	for _, at := range table.At(pc.Within()) {
		at.Function = names.Short(at.Function)
		places = append(places, &stack.Place{Site: at.Site, FirstLine: at.firstLine, PC: pc, Kind: stack.Inlined, Module: m})
	}
	if table == nil {
		if code := r.target.Program.CodeAt(pc.Within()); len(code.Scopes) > 0 && code.Unit.Language == dwarf.Go {
			places = r.target.Described(pc, kind, code)
		}
	}
	for i, place := range places {
		place.Library = plumbing.IsLibrary(m) || IsStandard(table.standardRoot(), place.Function, place.File)
		place.Scope = frameScope{r, i}
	}
	if places != nil {
		places[len(places)-1].Kind = kind
	}
	return places
}

// functionAt gives the function that a frame stands in, and whether the code there is Go's.
func (r *Runtime) functionAt(pc arch.PC) (name string, isGo bool) {
	places := r.target.PlacesAt(pc, stack.Normal)
	host := places[len(places)-1]
	_, isGo = host.Scope.(frameScope)
	return strings.TrimSuffix(host.Function, ".abi0"), isGo
}

// Step is for stack.Stepper.
func (r *Runtime) Step(t *stack.Thread, next stack.Step) stack.Step {
	if r.module() == nil {
		return next
	}
	return (&walker{Runtime: r, memory: r.target.Memory, thread: t, next: next}).step
}
