// Package golang reads Go programs. Delve supplies types and values, from a snapshot that is presented to it as its process.
// The frames come from Cairn's unwinder, which this package leads across the runtime's switches of stack.
package golang

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// name is what its tasks give as their runtime.
const name = "go"

// Runtime is the Go runtime that a target may have. Delve is loaded when first needed.
type Runtime struct {
	target *stack.Target
	home   lazy.Value[*module.Module]
	loaded lazy.Value[loaded]
	lines  lazy.Value[*Table]
	roots  lazy.Map[*module.Module, string]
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
		if i := slices.IndexFunc(all, func(m *module.Module) bool { return slices.Contains(m.NoteOwners, "Go") }); i >= 0 {
			return all[i]
		}
		if main := r.target.Modules.Main(); main != nil && main.Binary() != nil && lineTable(main.Binary()) != nil {
			return main
		}
		return nil
	})
}

// lineTable gives the table that every Go program keeps for its own tracebacks, or nil.
func lineTable(file *objfile.File) *objfile.Section {
	return cmp.Or(file.Section(".gopclntab"), file.Section(".data.rel.ro.gopclntab"))
}

// program is for a target that has the module.
func (r *Runtime) program() (*Program, error) {
	l := r.loaded.Get(func() (l loaded) {
		defer r.target.Program.Busy("Reading the Go program " + r.module().Name)()
		l.program, l.err = Load(r.target.Process, r.target.Memory, r.module())
		return l
	})
	return l.program, l.err
}

// table gives Go's own table for an address that has no debug information, or nil.
func (r *Runtime) table(addr arch.Addr) *Table {
	m := r.module()
	if m == nil || r.target.Modules.At(addr) != m {
		return nil
	}
	m.Need()
	if m.DWARF() != nil {
		return nil
	}
	return r.lines.Get(func() *Table { return ReadTable(m) })
}

// Problems is for stack.Runtime. Those of Delve come with the tasks.
func (r *Runtime) Problems() []string { return nil }

// Procedure is for stack.Claimer.
func (r *Runtime) Procedure(addr arch.Addr) *unwind.Procedure { return r.table(addr).Procedure(addr) }

// Places is for stack.Claimer.
func (r *Runtime) Places(pc arch.PC, kind stack.Kind) (places []*stack.Place) {
	if r.module() == nil {
		return nil
	}
	m := r.target.Modules.At(pc.Within())
	for _, at := range r.table(pc.Within()).At(pc.Within()) {
		places = append(places, &stack.Place{Site: at, PC: pc, Kind: stack.Inlined, Module: m})
	}
	if code := r.target.Program.CodeAt(pc.Within()); len(code.Scopes) > 0 && code.Unit.Language == dwarf.Go {
		places = r.target.Described(pc, kind, code)
	}
	for i, place := range places {
		root := r.roots.Get(m, func() string { return Root(m) })
		place.Library = plumbing.IsLibrary(m) || IsStandard(root, place.Function, cmp.Or(place.File, place.Declared().Path))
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

// goroutineOf gives the one that a stack belongs to, which is nil for an idle thread.
func (r *Runtime) goroutineOf(t *stack.Thread) (*Goroutine, error) {
	if t.Task != nil {
		g, _ := t.Task.Record.(*Goroutine)
		return g, nil
	}
	program, err := r.program()
	if err != nil {
		return nil, err
	}
	return program.On(t.ID), nil
}

// Tasks is for stack.Scheduler.
func (r *Runtime) Tasks() (goroutines []*stack.Thread, err error) {
	if r.module() == nil {
		return nil, nil
	}
	program, err := r.program()
	if err != nil {
		return nil, fmt.Errorf("goroutines and Go values are missing: %w", err)
	}
	threads := map[int]*stack.Thread{}
	for _, t := range r.target.Threads {
		threads[t.ID] = t
	}
	all, err := program.Goroutines()
	notes := map[[2]arch.Addr]string{} // Goroutines come in crowds.
	for _, g := range all {
		kind := [2]arch.Addr{g.Creator, g.LabelSet}
		if _, known := notes[kind]; !known {
			notes[kind] = r.note(g)
		}
		task := stack.Task{Runtime: name, Noun: "goroutine", Note: notes[kind], Host: threads[g.Thread], Resume: g.Resume, Record: g}
		if task.Host != nil {
			task.Note = strings.TrimSuffix(fmt.Sprintf("on thread %d, %s", task.Host.ID, task.Note), ", ")
		}
		goroutines = append(goroutines, r.target.NewTask(g.ID, "", g.State, task))
	}
	return goroutines, err
}

// note gives a goroutine's creator and labels.
func (r *Runtime) note(g *Goroutine) string {
	var notes []string
	if creator := r.target.PlacesAt(arch.PC{Addr: g.Creator, Return: true}, stack.Normal)[0]; g.ID != 1 && creator.File != "" {
		notes = append(notes, fmt.Sprintf("created by %s at %s:%d", creator.Function, filepath.Base(creator.File), creator.Line))
	}
	labels := g.Labels()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		notes = append(notes, fmt.Sprintf("%s=%q", key, labels[key]))
	}
	return printable.String(strings.Join(notes, ", "))
}

// frameScope has Delve read a frame's variables.
type frameScope struct {
	*Runtime
	inlined int // How many calls are inlined inside the frame.
}

func (s frameScope) Parameters(f stack.Frame) []variable.Variable {
	return s.read(f, (*Program).Parameters)
}

func (s frameScope) Locals(f stack.Frame) []variable.Variable { return s.read(f, (*Program).Locals) }

func (s frameScope) Evaluate(f stack.Frame, expression string) variable.Variable {
	found := s.read(f, func(p *Program, frame *Frame) []variable.Variable { return p.Evaluate(frame, expression) })
	if len(found) == 0 {
		return variable.Variable{Unavailable: "Go values cannot be read in this program"}
	}
	return found[0]
}

// read gives nothing where Delve cannot read the program, which the tasks' error explains.
func (s frameScope) read(f stack.Frame, read func(*Program, *Frame) []variable.Variable) []variable.Variable {
	if f.Kind == stack.Signal || f.Module != s.module() {
		return nil
	}
	program, err := s.program()
	if err != nil {
		return nil
	}
	return read(program, &Frame{Cursor: f.Cursor(), Inlined: s.inlined, Style: f.Style})
}
