// Package stack turns a thread's registers into logical frames: the unwinder's physical ones, with the inlined, tail-called
// and interpreted calls among them. Each has a place, and a scope that reads its variables. runtime.go has what a language's runtime can add.
//
// All of it reads mapped files, so it runs within Target.Read.
package stack

import (
	"cmp"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/values/natvis"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/unwind"
)

// Target is a process at one moment with its files: all that stacks are read from. It is safe for concurrent use.
type Target struct {
	Process *target.Process
	Arch    *arch.Arch
	Memory  *memory.Space
	Modules *module.Set
	Program *program.Program
	Space   *unwind.AddressSpace
	Threads []*Thread // The kernel's, as in Process.

	Heap    value.Heap // Nil where nothing is known of it.
	JITMaps []string   // Files about generated code that the user has named.
	Natvis  *natvis.Set
	// Read runs work that touches mapped files. Each goroutine needs a call of its own.
	Read func(work func()) error

	runtimes    []Runtime
	images      lazy.Map[*module.Module, *unwind.Image]
	analyser    *dataflow.Analyser
	foreign     []value.Foreign
	places      lazy.Map[placeKey, []*Place]
	interpreted lazy.Map[hosted, *Place]
	linked      lazy.Map[*module.Module, *plumbing.Module]
	owners      lazy.Value[map[*memory.Region]*Thread]
	tasks       lazy.Value[tasks]
	values      lazy.Value[*value.Context]
	recent      recent
	shown       pretty.Recent
}

// NewTarget joins a process and its modules. The caller sets Read, and then calls Start.
func NewTarget(process *target.Process, p *program.Program) *Target {
	t := &Target{Process: process, Arch: process.Arch, Memory: p.Modules.Memory, Modules: p.Modules, Program: p}
	t.Natvis = natvis.NewSet(nil)
	t.Space = unwind.New(t.Arch, &accessors{Space: t.Memory, target: t})
	t.analyser = &dataflow.Analyser{Program: surroundings{t}, Memory: t.Memory}
	for i := range process.Threads {
		t.Threads = append(t.Threads, t.newThread(&process.Threads[i]))
	}
	if process.Signal != nil && len(t.Threads) > 0 {
		t.Threads[0].Crashed = true
	}
	return t
}

// Start puts runtimes to use.
func (t *Target) Start(runtimes []Runtime) {
	t.runtimes = runtimes
	for namer := range Having[Namer](t) {
		for _, thread := range t.Threads {
			thread.Name = cmp.Or(namer.Name(thread), thread.Name)
		}
	}
	for annotator := range Having[Annotator](t) {
		for _, thread := range t.Threads {
			thread.Note = cmp.Or(annotator.Note(thread), thread.Note)
		}
	}
	for stater := range Having[Stater](t) {
		for _, thread := range t.Threads {
			thread.State = cmp.Or(stater.State(thread), thread.State)
		}
	}
	t.foreign = slices.Collect(Having[value.Foreign](t))
}

// IsGenerated reports whether addr is in executable memory that belongs to no module.
func (t *Target) IsGenerated(addr arch.Addr) bool {
	region := t.Memory.RegionAt(addr)
	return region != nil && region.Executable && t.Modules.At(addr) == nil
}

// Describe says what lies at an address: a symbol, a place in a module, a freed block or a thread's stack. It is "" for any other.
func (t *Target) Describe(addr arch.Addr) string {
	addr = t.Arch.Untagged(addr)
	if symbol, offset, found := t.Program.SymbolAt(addr); found && offset == 0 {
		return printable.String(names.Demangle(symbol))
	} else if found {
		return fmt.Sprintf("%s+%#x", printable.String(names.Demangle(symbol)), offset)
	}
	region := t.Memory.RegionAt(addr)
	if region == nil {
		return ""
	}
	if m := t.Modules.At(addr); m != nil {
		return fmt.Sprintf("%s+%#x", printable.String(m.Name), uint64(m.Bias.ToFile(addr)))
	}
	if t.Heap != nil && t.Heap.IsFreed(addr) {
		return "in a freed block"
	}
	if thread := t.owners.Get(t.findOwners)[region]; thread != nil {
		return fmt.Sprintf("stack of thread %d", thread.ID)
	}
	return printable.String(region.Path)
}

// findOwners tells which thread's stack each region is. One that holds several, as a heap can, is none's.
func (t *Target) findOwners() map[*memory.Region]*Thread {
	owners := map[*memory.Region]*Thread{}
	for _, thread := range t.Threads {
		sp, _ := thread.Registers.Word(t.Arch.SP)
		region := t.Memory.RegionAt(arch.Addr(sp))
		if _, shared := owners[region]; shared {
			thread = nil
		}
		owners[region] = thread
	}
	return owners
}

// accessors let the unwinder read a target, and not write to it.
type accessors struct {
	*memory.Space
	target *Target
}

func (a *accessors) FindProcedure(addr arch.Addr) (*unwind.Procedure, error) {
	for claimer := range Having[Claimer](a.target) {
		if procedure := claimer.Procedure(addr); procedure != nil {
			return procedure, nil
		}
	}
	m := a.target.Modules.At(addr)
	if m == nil {
		return nil, nil
	}
	m.Need()
	return a.target.image(m).FindProcedure(addr)
}

func (t *Target) image(m *module.Module) *unwind.Image {
	return t.images.Get(m, func() *unwind.Image { return unwind.NewImage(m.Binary(), m.DebugFile, m.Bias) })
}

func (a *accessors) FindMapping(addr arch.Addr) (unwind.Mapping, bool) {
	region := a.RegionAt(addr)
	if region == nil {
		return unwind.Mapping{}, false
	}
	executable := region.Executable || region.FlagsUnknown
	return unwind.Mapping{Start: region.Start, End: region.End, Executable: executable, Generated: a.target.IsGenerated(addr)}, true
}

func (a *accessors) FindSymbol(addr arch.Addr) (unwind.Symbol, bool) {
	name, offset, found := a.target.Program.SymbolAt(addr)
	return unwind.Symbol{Name: name, Start: addr - arch.Addr(offset)}, found
}
